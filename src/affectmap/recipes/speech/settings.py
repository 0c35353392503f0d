"""The settings of the speech recipe, which egs/speech/recipe.toml explains, and what it checks before any work."""

from pathlib import Path
from typing import Any

from typing_extensions import TypedDict

from affectmap.errors import AffectmapError
from affectmap.extractors.extras import require_torch
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.kind import Count, Kind, NotNegative, Positive, Seeded, Some


class Rooms(TypedDict):
    patterns: Some[str]


class Voices(Rooms):
    most_files: Count
    strained_clips: Count
    synthetic_clips: Count


class Music(Rooms):
    seconds: Positive


class Noise(Music):
    without: str
    generated_textures: Count


class Training(TypedDict):
    steps: Count
    steps_between_checkpoints: Count
    batch_frames: Count
    learning_rate: Positive
    weight_decay: NotNegative
    false_alarm_weight: NotNegative
    bfloat16: bool


class SpeechSettings(TypedDict):
    experiment: Seeded
    speech: Voices
    music: Music
    noise: Noise
    rooms: Rooms
    training: Training


def files_of(experiment: Experiment) -> dict[str, list[list[str]]]:
    """For each collection, the files of each of its patterns."""
    from affectmap.audio.sounds import files_matching

    if not (root := experiment.options.get("corpora")):
        raise AffectmapError("this recipe needs --corpora DIR. egs/speech/README.md says what to put there.")
    return {
        name: [files_matching(Path(root).absolute(), pattern) for pattern in experiment.settings[name]["patterns"]]
        for name in ("speech", "music", "noise", "rooms")
    }


def choose(experiment: Experiment) -> None:
    files_of(experiment)
    experiment.engine = "native"


def install(settings: dict[str, Any]) -> None:
    from affectmap.training.speech.silero import Silero

    Silero()
    require_torch(install=True)


SPEECH = Kind(SpeechSettings, choose, install=install)
