"""The steps from folders of audio to the detector's weights. Each is stored, so that a rerun resumes."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from affectmap.audio.sounds import read_rooms
from affectmap.files import code_digest, digest, file_state, read_json, write_json
from affectmap.jobs.runner import STORE, Item, Jobs, Step
from affectmap.training.speech import material

KINDS = ("speech", "music", "strained", "noise", "synthetic", "textures")
MATERIAL_CODE = ["audio", *(f"training.speech.{name}" for name in ("material", "voices", "silero"))]
TRAINING_CODE = ["training.loop", *(f"training.speech.{name}" for name in ("fitting", "mixing", "network"))]


def _tracks(kind: str, files: Mapping[str, list[list[str]]], settings: Mapping[str, Any]) -> Iterator[material.Track]:
    random = np.random.default_rng([settings["seed"], KINDS.index(kind)])
    joined = {name: sorted({file for listed in lists for file in listed}) for name, lists in files.items()}
    rooms, speech, noise = read_rooms(joined["rooms"]), settings["speech"], settings["noise"]
    clips = [file for listed in files["speech"] for file in random.permutation(listed)[: speech["most_files"]].tolist()]
    match kind:
        case "speech":
            return material.speech_tracks(clips, rooms, random)
        case "strained":
            chosen = random.permutation(clips)[: speech["strained_clips"]].tolist()
            return material.speech_tracks(chosen, rooms, random, strain=True)
        case "synthetic":
            return material.synthetic_tracks(speech["synthetic_clips"], rooms, random)
        case "textures":
            return material.texture_tracks(noise["generated_textures"], rooms, random)
    wordless = [file for file in joined[kind] if not noise["without"] or noise["without"] not in Path(file).name]
    return material.sound_tracks(wordless, settings[kind]["seconds"], rooms, random)


def make_material(conf: Path, job: Path) -> Iterator[tuple[str, str]]:
    files, settings = read_json(conf / "files.json"), read_json(conf / "settings.json")
    for kind in read_json(job / "items.json"):
        material.save_tracks(job / f"{kind}.npz", _tracks(kind, files, settings))
        yield kind, str(job / f"{kind}.npz")


def stored_material(
    jobs: Jobs, files: Mapping[str, list[list[str]]], settings: Mapping[str, Any], seed: int
) -> dict[str, str]:
    """The file of each kind of track."""
    relevant = {name: settings[name] for name in files} | {"seed": seed}
    sources = digest([(file, file_state(file)) for lists in files.values() for listed in lists for file in listed])

    def write_conf(conf: Path) -> None:
        write_json(conf / "files.json", files)
        write_json(conf / "settings.json", relevant)

    step = Step("material", make_material, relevant, write_conf, memory_gb=4, code=MATERIAL_CODE)
    return dict(zip(KINDS, jobs.map(step, [Item(kind, sources, {}) for kind in KINDS]), strict=True))


def train_detector(conf: Path, job: Path) -> Iterator[tuple[str, str]]:
    from affectmap.training.speech.fitting import fit_detector

    tracks, settings, seed, checkpoint = read_json(conf / "settings.json")
    fit_detector(tracks, settings, seed, Path(checkpoint), job / "detector.npz")
    yield "detector", str(job / "detector.npz")


def detector_weights(jobs: Jobs, tracks: Mapping[str, str], settings: Mapping[str, Any], seed: int) -> str:
    identity = digest(tracks, settings, seed, code_digest(*TRAINING_CODE))
    arguments = tracks, settings, seed, f"{STORE}/checkpoints/{identity}.pt"
    step = Step("detector", train_detector, identity, lambda conf: write_json(conf / "settings.json", arguments))
    return jobs.map(step, [Item("detector", identity, {})])[0]
