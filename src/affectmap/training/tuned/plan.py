"""The steps from labelled clips to the two extractor folders. Each is stored, so that a rerun resumes."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from affectmap.extraction.pipeline import Clip
from affectmap.extractors.whisper.extractor import WhisperExtractor
from affectmap.extractors.xvector.extractor import XvectorExtractor
from affectmap.extractors.xvector.saving import save_xvector_folder
from affectmap.files import atomic_folder, digest, read_json, write_json
from affectmap.jobs.runner import STORE, Item, Jobs, Step
from affectmap.kaldi.ark import read_entries
from affectmap.kaldi.frontend import NO_DITHER, FrontEnd
from affectmap.training.tuned.examples import Example
from affectmap.training.tuned.reduction import emotion_projection
from affectmap.training.tuned.teacher import teacher_targets
from affectmap.training.tuned.views import student_views


def fit_projection(conf: Path, job: Path) -> Iterator[tuple[str, str]]:
    locations, corpora, emotions = zip(*read_json(conf / "clips.json"), strict=True)
    pooled = np.stack(list(read_entries(locations)))
    settings = read_json(conf / "settings.json")
    emotion_projection(pooled, np.array(corpora), np.array(emotions), **settings).save(job / "projection.npz")
    yield "projection", str(job / "projection.npz")


@dataclass
class Distillation:
    """With `run=False`, a method only looks up what an earlier stage stored."""

    jobs: Jobs
    corpora: dict[str, list[Clip]]
    settings: dict[str, Any]
    seed: int

    def __post_init__(self) -> None:
        self.clips = [clip for clips in self.corpora.values() for clip in clips]
        self.labels: list[tuple[str, str, bool]] = []
        every = self.settings["data"]["hold_out_every"]
        for name, clips in self.corpora.items():
            speakers = sorted({clip.utterance.speaker for clip in clips})
            held_out = set(speakers[every // 2 :: every] if every else [])
            self.labels += [(name, clip.utterance.emotion, clip.utterance.speaker in held_out) for clip in clips]
        self._data = digest([clip.content for clip in self.clips], self.labels)
        mfcc, vad, cmn = (
            {option: str(value).lower() for option, value in self.settings[name].items()}
            for name in ("mfcc", "vad", "cmn")
        )
        self.front_end = FrontEnd(mfcc | NO_DITHER, vad, {} if cmn["cmn-window"] == "0" else cmn)

    def targets(self, *, run: bool = True) -> list[list[list[str]]]:
        teacher, speeds = self.settings["teacher"], self.settings["data"]["speeds"]
        return [teacher_targets(self.jobs, self.clips, teacher, speed, run=run) for speed in speeds]

    def projection(self, *, run: bool = True) -> str:
        settings, teacher = self.settings["projection"], self.settings["teacher"]

        def write_conf(conf: Path) -> None:
            labelled = zip(self.targets(run=False)[0], self.labels, strict=True)
            clips = [(pooled, corpus, emotion) for (pooled, _), (corpus, emotion, held_out) in labelled if not held_out]
            write_json(conf / "clips.json", clips)
            write_json(conf / "settings.json", settings)

        identity = settings, teacher, self.settings["data"]["speeds"][0]
        step = Step("projection", f"{__name__}:fit_projection", identity, write_conf, memory_gb=4)
        return self.jobs.map(step, [Item("projection", self._data, {})], run=run)[0]

    def views(self, *, run: bool = True) -> list[list[dict[str, Any]]]:
        augmentation = self.settings["augmentation"] | {"seed": self.seed}
        return [
            student_views(self.jobs, self.clips, self.front_end, augmentation | {"speed": speed}, run=run)
            for speed in self.settings["data"]["speeds"]
        ]

    def student(self, *, run: bool = True) -> dict[str, Any]:
        # The checkpoint's name leaves out the refit, which can then change without any training.
        identity = digest(
            {name: table for name, table in self.settings.items() if name != "refit"}, self.seed, self._data
        )

        def write_conf(conf: Path) -> None:
            examples = [
                Example(view, pooled, frames, *labels)
                for views, targets in zip(self.views(run=False), self.targets(run=False), strict=True)
                for view, (pooled, frames), labels in zip(views, targets, self.labels, strict=True)
            ]
            paths = {"projection": self.projection(run=False), "checkpoint": f"{STORE}/checkpoints/{identity}.pt"}
            write_json(conf / "examples.json", examples, indent=None)
            write_json(conf / "settings.json", self.settings | paths | {"seed": self.seed})
            self.front_end.save(conf)

        threads = self.settings["training"]["threads"]
        program = "affectmap.training.tuned.distil:distil"
        step = Step("student", program, (identity, self.settings["refit"]), write_conf, memory_gb=12, threads=threads)
        return self.jobs.map(step, [Item("student", self._data, {})], run=run)[0]

    def save_student(self, folder: Path) -> None:
        student = self.student(run=False)
        extractor = XvectorExtractor(folder, "tuned", normalise=True, training_corpora=list(self.corpora))
        network, shortest = self.jobs.work / student["network"], self.settings["network"]["min_chunk_size"]
        save_xvector_folder(extractor, self.front_end, network, student["node"], shortest)

    def save_teacher(self, folder: Path) -> None:
        settings = {name: self.settings["teacher"][name] for name in ("model", "revision", "layers")}
        with atomic_folder(folder) as draft:
            WhisperExtractor(draft, "whisper", True, list(self.corpora), settings).describe(draft)
            shutil.copyfile(self.jobs.work / self.projection(run=False), draft / "projection.npz")
