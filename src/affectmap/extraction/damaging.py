"""Damaged copies and short fragments of utterances, conditioned as any other audio is."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from affectmap.audio.source import SAMPLE_RATE, UnusableAudio
from affectmap.corpora.corpus import Utterance
from affectmap.extraction.pipeline import Clip, detector_digest, source_line
from affectmap.extraction.workers import cut_sources, stored_speech
from affectmap.files import digest, file_state, read_json, write_json
from affectmap.jobs.runner import Item, Jobs, Step, in_jobs_of

COPIES_A_JOB = 2000


class Copy(NamedTuple):
    original: Utterance
    kind: str  # 'copy' or 'fragment'
    number: int

    @property
    def id(self) -> str:
        return f"{self.original.id}-{self.kind}{self.number}"


def damage_audio(conf: Path, job: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    import numpy as np

    from affectmap.audio.condition import FULL_SCALE, condition
    from affectmap.audio.cutting import Piece
    from affectmap.audio.damage import Damage, fragment

    settings = read_json(conf / "settings.json")
    damage, made_from, clean = Damage(settings["damage"], settings["collections"]), None, np.empty(0)
    for key, recording, span, channel, (kind, seed), piece in cut_sources(job, settings["folder"]):
        try:
            if isinstance(piece, UnusableAudio):
                raise piece
            if made_from != (recording, span, channel):
                clean = condition(piece, normalise=False, channel=channel).samples / np.float32(FULL_SCALE)
                made_from = recording, span, channel
            samples = (damage if kind == "copy" else fragment)(clean, np.random.default_rng(int(seed, 16)))
            speech = condition(Piece(samples[:, None], SAMPLE_RATE), normalise=settings["normalise"])
        except UnusableAudio as fault:
            yield key, {"status": fault.status, "reason": str(fault)}
        else:
            yield key, stored_speech(job / f"{digest(key)}.wav", speech)


def damaged_clips(
    jobs: Jobs, copies: Sequence[Copy], settings: Mapping[str, Any], sounds: Path, *, normalise: bool, seed: int
) -> list[Clip | None]:
    """None for a copy in which conditioning finds no speech. A copy depends on its original's samples, not its name."""
    from affectmap.audio.damage import collections_at

    collections = collections_at(sounds, settings)
    states = [(Path(file).name, (file_state(file) or ())[:2]) for files in collections.values() for file in files]
    damage = {name: value for name, value in settings.items() if name not in ("copies", "fragments")}
    conf = {"normalise": normalise, "damage": damage, "collections": collections, "folder": str(Path.cwd())}
    step = Step(
        "damage",
        damage_audio,
        (normalise, damage, states, detector_digest()),
        write_conf=lambda folder: write_json(folder / "settings.json", conf),
        split=in_jobs_of(COPIES_A_JOB),
        code=["audio", "extraction.workers"],
    )

    def item(copy: Copy) -> Item:
        draw = digest(seed, copy.original.checksum or copy.original.id, copy.kind, copy.number)
        return Item(copy.id, draw, {"sources": source_line(copy.original, [copy.kind, draw])})

    results = jobs.map(step, list(map(item, copies)))
    return [
        None if "status" in result else Clip(copy.original, **result)
        for copy, result in zip(copies, results, strict=True)
    ]
