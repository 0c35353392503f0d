"""The two job steps that training recipes share with extraction: conditioning, and Kaldi's x-vectors."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from math import log
from pathlib import Path
from typing import Any

from affectmap.corpora.corpus import Skipped, Utterance
from affectmap.corpora.datadir import conditioned_name
from affectmap.extraction.workers import condition_audio
from affectmap.extractors.protocol import Extractor
from affectmap.files import digest_of_files, write_json, write_text
from affectmap.jobs.runner import Item, Jobs, Step, split_evenly
from affectmap.places import BUNDLED_MODELS

SHORTEST_WINDOW = 1000  # frames; below it, compiling costs too little to be worth a job of its own


@dataclass
class Clip:
    """An utterance's conditioned audio. A relative path is relative to the work folder."""

    utterance: Utterance
    wav: str = ""
    seconds: float = 0.0
    content: str = ""  # a checksum of the conditioned samples: touching a file redoes nothing after them
    source: str = ""  # the SHA-256 of the original file
    decoded: str = ""  # checksums of the utterance's samples as recorded, and of its whole recording's
    quality: str = ""  # its seconds of speech, and their decibels above the background
    skipped: Skipped | None = None


def usable(clips: Sequence[Clip]) -> list[Clip]:
    return [clip for clip in clips if not clip.skipped]


@cache
def detector_digest() -> str:
    return digest_of_files(path for path in (BUNDLED_MODELS / "speech").rglob("*") if path.is_file())


def source_line(utterance: Utterance, detail: object) -> str:
    """For `workers.cut_sources`."""
    return json.dumps([utterance.file, utterance.is_pipe, *utterance.span, utterance.channel, detail])


def condition_clips(jobs: Jobs, utterances: Sequence[Utterance], normalise: bool, *, run: bool = True) -> list[Clip]:
    """The utterances must have been settled, so that they have fingerprints."""
    settings = {"normalise": normalise, "folder": str(Path.cwd())}
    step = Step(
        "audio",
        condition_audio,
        (normalise, detector_digest()),
        write_conf=lambda conf: write_json(conf / "settings.json", settings),
        code=["audio"],
    )

    def item(each: Utterance) -> Item:
        return Item(each.id, each.fingerprint, {"sources": source_line(each, conditioned_name(each))})

    clips = [Clip(utterance) for utterance in utterances]
    by_recording = sorted(clips, key=lambda clip: clip.utterance.file)
    items = [item(clip.utterance) for clip in by_recording]
    # A pipe can fail for reasons that no fingerprint shows, so an error is tried again on the next run.
    results = jobs.map(step, items, run=run, retry=lambda result: "pipe ended" in result.get("reason", ""))
    for clip, result in zip(by_recording, results, strict=True):
        if "status" in result:
            clip.skipped = Skipped(clip.utterance.id, clip.utterance.file, **result)
        else:
            vars(clip).update(result)
    return clips


def _split_by_length(items: Sequence[Item], count: int) -> list[Sequence[Item]]:
    """Kaldi compiles once for each length, at a cost that follows the job's longest clip. So like goes with like."""

    def length_class(item: Item) -> int:
        return min(int(log(max(item.cost / SHORTEST_WINDOW * 3, 1), 3)), 3)

    parts = split_evenly(sorted(items, key=lambda item: item.cost), count)
    return [list(run) for part in reversed(parts) for _, run in groupby(part, length_class)]


def xvector_step(extractor: Extractor, script: str = "extract_xvectors.sh") -> Step:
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

    return Step("xvector", script, extractor.checksum, write_conf, write_job, _split_by_length)
