"""The steps from labelled clips to the two extractor folders. Each is stored, so that a rerun resumes."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from affectmap.audio.damage import collections_at
from affectmap.errors import AffectmapError
from affectmap.extraction.damaging import Copy, damaged_clips
from affectmap.extraction.pipeline import Clip
from affectmap.extractors.catalogue import find_extractor
from affectmap.extractors.whisper.extractor import WhisperExtractor
from affectmap.extractors.xvector.extractor import XvectorExtractor
from affectmap.extractors.xvector.saving import save_xvector_folder
from affectmap.files import atomic_folder, code_digest, digest, read_json, write_json, write_text
from affectmap.jobs.runner import STORE, Item, Jobs, Step
from affectmap.kaldi.ark import read_entries
from affectmap.kaldi.frontend import NO_DITHER, FrontEnd
from affectmap.training.tuned.examples import Example
from affectmap.training.tuned.reduction import emotion_projection
from affectmap.training.tuned.teacher import pooled_states, teacher_targets
from affectmap.training.tuned.views import student_views

MOST_CLIPS_TO_FOLLOW = 300  # when the student starts from another network
STUDENT_CODE = ["training.loop", *(f"training.tuned.{name}" for name in ("examples", "network", "inheritance"))]


def fit_projection(conf: Path, job: Path) -> Iterator[tuple[str, str]]:
    locations, corpora, emotions = zip(*read_json(conf / "clips.json"), strict=True)
    pooled = np.stack(list(read_entries(locations)))
    clean, damaged = (np.stack(list(read_entries(each))) for each in zip(*read_json(conf / "pairs.json"), strict=True))
    settings = read_json(conf / "settings.json")
    projection = emotion_projection(pooled, np.array(corpora), np.array(emotions), damaged - clean, **settings)
    projection.save(job / "projection.npz")
    yield "projection", str(job / "projection.npz")


@dataclass
class Distillation:
    jobs: Jobs
    corpora: dict[str, list[Clip]]
    settings: dict[str, Any]
    seed: int
    sounds: Path  # the folder below which damage finds its sounds and rooms

    def __post_init__(self) -> None:
        self.clips = [clip for clips in self.corpora.values() for clip in clips]
        self.labels: list[tuple[str, str, bool]] = []
        every = self.settings["data"]["hold_out_every"]
        for name, clips in self.corpora.items():
            speakers = sorted({clip.utterance.speaker for clip in clips})
            held_out = set(speakers[every // 2 :: every] if every else [])
            self.labels += [(name, clip.utterance.emotion, clip.utterance.speaker in held_out) for clip in clips]
        self._data = digest([clip.content for clip in self.clips], self.labels)
        # Read speech is all neutral, so it cannot tell what an emotion changes.
        self._acted = [
            name for name, clips in self.corpora.items() if len({clip.utterance.emotion for clip in clips} - {""}) > 1
        ]
        if not self._acted:
            raise AffectmapError("no corpus has two emotions, which the projection needs. Add one to [data] corpora.")
        collections = collections_at(self.sounds, self.settings["damage"])
        self._damage = {"damage": self.settings["damage"], "collections": collections, "seed": self.seed}
        mfcc, vad = (
            {option: str(value).lower() for option, value in self.settings[name].items()} for name in ("mfcc", "vad")
        )
        # The network's first layer needs the true mean of the bands in column 0, and no mean normalisation.
        self.front_end = FrontEnd(mfcc | NO_DITHER | {"use-energy": "false"}, vad, {})

    def targets(self) -> list[list[list[str]]]:
        teacher, passes = self.settings["teacher"], self.settings["data"]["speeds"]
        return [teacher_targets(self.jobs, self.clips, teacher, speeds) for speeds in passes]

    def projection(self) -> str:
        """Fitted on the acted clips, as the first pass heard them."""
        settings, pooled = dict(self.settings["projection"]), [each for each, _ in self.targets()[0]]
        labelled = [
            index
            for index, (corpus, emotion, held_out) in enumerate(self.labels)
            if corpus in self._acted and emotion and not held_out
        ]
        chosen = labelled[:: len(labelled) // settings.pop("damaged_clips") + 1]
        # As a user's recording would be: it is conditioned after the damage, so a room's tail and noisy margins stay.
        copies = [Copy(self.clips[index].utterance, "copy", 1) for index in chosen]
        made = damaged_clips(self.jobs, copies, self.settings["damage"], self.sounds, normalise=True, seed=self.seed)
        paired = [index for index, clip in zip(chosen, made, strict=True) if clip]
        damaged = pooled_states(self.jobs, list(filter(None, made)), self.settings["teacher"])

        def write_conf(conf: Path) -> None:
            write_json(conf / "clips.json", [(pooled[index], *self.labels[index][:2]) for index in labelled])
            write_json(conf / "pairs.json", list(zip((pooled[index] for index in paired), damaged, strict=True)))
            write_json(conf / "settings.json", settings)

        identity = settings, digest(pooled, damaged)
        step = Step("projection", fit_projection, identity, write_conf, memory_gb=4, code=["training.tuned.reduction"])
        return self.jobs.map(step, [Item("projection", self._data, {})])[0]

    def views(self) -> list[list[dict[str, Any]]]:
        settings = self._damage | {"copies": self.settings["data"]["copies"]}
        passes = self.settings["data"]["speeds"]
        return [student_views(self.jobs, self.clips, self.front_end, settings | {"speeds": each}) for each in passes]

    def student(self) -> dict[str, Any]:
        from affectmap.training.tuned.distil import distil

        projection, name = self.projection(), self.settings["training"]["start_from"]
        forebear = find_extractor(name) if name else None
        examples = [
            Example(view, pooled, frames, *labels)
            for views, targets in zip(self.views(), self.targets(), strict=True)
            for view, (pooled, frames), labels in zip(views, targets, self.labels, strict=True)
        ]
        # The checkpoint's name leaves out the refit, which can then change without any training.
        settings = {name: table for name, table in self.settings.items() if name != "refit"}
        code = code_digest(distil.__module__, *STUDENT_CODE)
        identity = digest(settings, self.seed, examples, projection, forebear and forebear.checksum, code)

        def write_conf(conf: Path) -> None:
            paths = {"projection": projection, "checkpoint": f"{STORE}/checkpoints/{identity}.pt"}
            write_json(conf / "examples.json", examples, indent=None)
            write_json(conf / "settings.json", self.settings | paths | {"seed": self.seed})
            self.front_end.save(conf)
            if forebear:
                forebear.copy_to(conf / "forebear")
                sample = self.clips[:: len(self.clips) // MOST_CLIPS_TO_FOLLOW + 1]
                write_text(conf / "wav.scp", "".join(f"{number} {clip.wav}\n" for number, clip in enumerate(sample)))

        step = Step(
            "student",
            distil,
            (identity, self.settings["refit"]),
            write_conf,
            memory_gb=12,
            threads=self.settings["training"]["threads"],
            code=["training.tuned.refit", "training.tuned.validation"],
        )
        return self.jobs.map(step, [Item("student", self._data, {})])[0]

    def save_student(self, folder: Path) -> None:
        student, forebear = self.student(), self.settings["training"]["start_from"]
        heard = dict.fromkeys([*(find_extractor(forebear).training_corpora if forebear else []), *self.corpora])
        extractor = XvectorExtractor(folder, "tuned", normalise=True, training_corpora=list(heard))
        network, shortest = self.jobs.work / student["network"], self.settings["network"]["min_chunk_size"]
        save_xvector_folder(extractor, self.front_end, network, student["node"], shortest)

    def save_teacher(self, folder: Path) -> None:
        settings = {name: self.settings["teacher"][name] for name in ("model", "revision", "layers", "floor")}
        with atomic_folder(folder) as draft:
            WhisperExtractor(draft, "whisper", True, self._acted, settings).describe(draft)
            shutil.copyfile(self.jobs.work / self.projection(), draft / "projection.npz")
