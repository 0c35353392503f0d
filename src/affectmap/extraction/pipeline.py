"""Extraction as a chain of job steps: conditioned WAV, MFCC, VAD, embedding."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from math import log
from pathlib import Path
from typing import Any

from affectmap.corpora.corpus import Skipped, Utterance
from affectmap.extractors.protocol import Extractor
from affectmap.files import source_digest, write_json, write_text
from affectmap.jobs.runner import Item, Jobs, Step, split_evenly
from affectmap.jobs.worker import OUTPUT, read_lines
from affectmap.kaldi.frontend import NO_VOICED_FRAMES, FrontEnd

SHORTEST_WINDOW = 1000  # frames; below it, compiling costs too little to be worth a job of its own


@dataclass
class Clip:
    """An utterance on its way through the steps. Paths are relative to the work folder."""

    utterance: Utterance
    wav: str = ""
    seconds: float = 0.0
    content: str = ""  # a checksum of the conditioned samples: touching a file redoes nothing after them
    source: str = ""  # the SHA-256 of the original file
    features: str = ""
    vad: str = ""
    voiced_frames: int = 0
    vector: str = ""
    skipped: Skipped | None = None

    def skip(self, status: str, reason: str) -> None:
        self.skipped = Skipped(self.utterance.id, self.utterance.file, status, reason)


def usable(clips: Sequence[Clip]) -> list[Clip]:
    return [clip for clip in clips if not clip.skipped]


def condition_clips(jobs: Jobs, utterances: Sequence[Utterance], normalise: bool, *, run: bool = True) -> list[Clip]:
    settings = {"normalise": normalise, "folder": str(Path.cwd())}
    step = Step(
        "audio",
        "affectmap.extraction.workers:condition_audio",
        (normalise, source_digest("audio")),
        write_conf=lambda conf: write_json(conf / "settings.json", settings),
    )
    clips = [Clip(utterance) for utterance in utterances]
    by_recording = sorted(clips, key=lambda clip: clip.utterance.file)
    items = [
        Item(each.id, each.fingerprint, {"sources": json.dumps([each.file, each.is_pipe, *each.span, each.channel])})
        for each in (clip.utterance for clip in by_recording)
    ]
    # A pipe can fail for reasons that no fingerprint shows, so an error is tried again on the next run.
    results = jobs.map(step, items, run=run, retry=lambda result: "pipe ended" in result.get("reason", ""))
    for clip, result in zip(by_recording, results, strict=True):
        if "status" in result:
            clip.skip(**result)
        else:
            vars(clip).update(result)
    return clips


def _item(clip: Clip, cost: float, **lines: str) -> Item:
    tables = {f"{name}.scp": line for name, line in lines.items()}
    return Item(clip.utterance.id, clip.content, tables, cost)


def _count_voiced_frames(job: Path) -> dict[str, tuple[str, int]]:
    from affectmap.kaldi.ark import read_entries

    locations = read_lines(job / OUTPUT)
    decisions = read_entries(locations.values())
    return {key: (location, int(next(decisions).sum())) for key, location in locations.items()}


def vad_step(front_end: FrontEnd) -> Step:
    return Step("vad", "compute_vad.sh", (front_end.mfcc, front_end.vad), front_end.save, collect=_count_voiced_frames)


def add_features(jobs: Jobs, clips: Sequence[Clip], front_end: FrontEnd, *, run: bool = True) -> None:
    clips = usable(clips)
    items = [_item(clip, clip.seconds, wav=clip.wav) for clip in clips]
    step = Step("mfcc", "make_mfcc.sh", front_end.mfcc, front_end.save)
    for clip, location in zip(clips, jobs.map(step, items, run=run), strict=True):
        clip.features = location


def add_vad(jobs: Jobs, clips: Sequence[Clip], front_end: FrontEnd, *, run: bool = True) -> None:
    clips = usable(clips)
    items = [_item(clip, clip.seconds, feats=clip.features) for clip in clips]
    for clip, result in zip(clips, jobs.map(vad_step(front_end), items, run=run), strict=True):
        clip.vad, clip.voiced_frames = result
        if not clip.voiced_frames:
            clip.skip("no_speech", NO_VOICED_FRAMES)


def _split_by_length(items: Sequence[Item], count: int) -> list[Sequence[Item]]:
    """Kaldi compiles once for each length, at a cost that follows the job's longest clip. So like goes with like."""

    def length_class(item: Item) -> int:
        return min(int(log(max(item.cost / SHORTEST_WINDOW * 3, 1), 3)), 3)

    parts = split_evenly(sorted(items, key=lambda item: item.cost), count)
    return [list(run) for part in reversed(parts) for _, run in groupby(part, length_class)]


def xvector_step(extractor: Extractor) -> Step:
    """Items cost their number of voiced frames."""

    front_end = extractor.front_end
    assert front_end

    @cache
    def network() -> Any:
        from affectmap.extractors.xvector.network import Network

        return Network(extractor.folder, front_end)

    def write_conf(conf: Path) -> None:
        front_end.save(conf)
        (conf / "final.raw").symlink_to(extractor.folder / "final.raw")
        write_text(conf / "chunks.conf", network().chunk_conf())

    def write_job(job: Path, items: Sequence[Item]) -> None:
        write_text(job / "extract.config", network().extract_config(int(max(item.cost for item in items))))

    return Step("xvector", "extract_xvectors.sh", extractor.checksum, write_conf, write_job, _split_by_length)


def add_vectors(jobs: Jobs, clips: Sequence[Clip], extractor: Extractor, engine: str, *, run: bool = True) -> None:
    clips = usable(clips)
    if engine == "kaldi":
        step = xvector_step(extractor)
        items = [_item(clip, clip.voiced_frames, feats=clip.features, vad=clip.vad) for clip in clips]
    else:
        settings = extractor.checksum, source_digest("extractors")
        step = Step("embedding", "affectmap.extraction.workers:embed_natively", settings, extractor.copy_to)
        items = [_item(clip, clip.seconds, wav=clip.wav) for clip in clips]
    for clip, location in zip(clips, jobs.map(step, items, run=run), strict=True):
        if location:
            clip.vector = location
        else:
            clip.skip("no_speech", NO_VOICED_FRAMES)
