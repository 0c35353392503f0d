"""The settings of the tuned recipe, which egs/tuned/recipe.toml explains, and what it checks before any work."""

from typing import Any

from typing_extensions import TypedDict

from affectmap.extractors.extras import require_torch
from affectmap.recipes.damage_settings import Damage
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.kind import BelowOne, Count, Kind, NotNegative, Number, Positive, Seeded, Share, Some, Whole
from affectmap.recipes.selection import Holdings


class Data(TypedDict):
    corpora: Some[str]
    hold_out_every: Whole
    speeds: Some[Some[Positive]]
    copies: Count


class Floor(TypedDict):
    snr_db: Number
    slope: Number


class Teacher(TypedDict):
    model: str
    revision: str
    layers: Some[Count]
    frame_size: Count
    floor: Floor


class Projection(TypedDict):
    size: Count
    damping: Positive
    emphasis: NotNegative
    damaged_clips: Count
    steadiness: NotNegative


Mfcc = TypedDict(
    "Mfcc",
    {
        "sample-frequency": Count,
        "low-freq": NotNegative,
        "high-freq": Number,
        "num-mel-bins": Count,
        "num-ceps": Count,
        "snip-edges": bool,
    },
)
Vad = TypedDict(
    "Vad",
    {
        "vad-energy-threshold": Number,
        "vad-energy-mean-scale": NotNegative,
        "vad-proportion-threshold": Share,
        "vad-frames-context": Whole,
    },
)


class Network(TypedDict):
    offsets: Some[Some[int]]
    widths: Some[Count]
    period: Count
    min_chunk_size: Count
    floor_db: Number


class Training(TypedDict):
    start_from: str
    steps: Count
    steps_between_checkpoints: Count
    batch_frames: Count
    shortest_crop: Share
    colour_db: NotNegative
    dropout: BelowOne
    learning_rate: Positive
    weight_decay: NotNegative
    muon: bool
    bfloat16: bool
    threads: Count
    frame_weight: NotNegative
    pooled_weight: NotNegative
    emotion_weight: NotNegative
    consistency_weight: NotNegative


class Refit(TypedDict):
    clips: Count
    copies: Count
    consistency_weight: NotNegative
    ridge: Positive


class TunedSettings(TypedDict):
    experiment: Seeded
    data: Data
    teacher: Teacher
    projection: Projection
    mfcc: Mfcc
    vad: Vad
    damage: Damage
    network: Network
    training: Training
    refit: Refit


def choose(experiment: Experiment) -> None:
    experiment.corpora = Holdings(experiment, []).require(experiment.settings["data"]["corpora"])
    experiment.engine = "native"


def install(settings: dict[str, Any]) -> None:
    from affectmap.extractors.whisper.encoder import cached_graph

    require_torch(install=True)
    cached_graph(settings["teacher"], "fp32")


TUNED = Kind(TunedSettings, choose, install=install)
