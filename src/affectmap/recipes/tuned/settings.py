"""The settings of the tuned recipe, which egs/tuned/recipe.toml explains, and what it checks before any work."""

from typing import Annotated, Any

from annotated_types import Len
from typing_extensions import TypedDict

from affectmap.extractors.extras import require_torch
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.kind import BelowOne, Count, Kind, NotNegative, Number, Positive, Seeded, Share, Some, Whole
from affectmap.recipes.selection import Holdings


class Data(TypedDict):
    corpora: Some[str]
    hold_out_every: Whole
    speeds: Some[Positive]


class Teacher(TypedDict):
    model: str
    revision: str
    layers: Some[Count]
    frame_size: Count


class Projection(TypedDict):
    size: Count
    damping: Positive
    emphasis: NotNegative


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
Cmn = TypedDict("Cmn", {"cmn-window": Whole, "center": bool, "norm-vars": bool})


class Augmentation(TypedDict):
    copies: Count
    noise_share: Share
    snr_db: Annotated[list[Number], Len(2, 2)]
    high_pass_share: Share
    reverb_share: Share
    band_limit_share: Share
    mp3_share: Share


class Network(TypedDict):
    offsets: Some[Some[int]]
    widths: Some[Count]
    period: Count
    min_chunk_size: Count


class Training(TypedDict):
    steps: Count
    steps_between_checkpoints: Count
    batch_frames: Count
    shortest_crop: Share
    colour_db: NotNegative
    reference_bins: Count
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
    cmn: Cmn
    augmentation: Augmentation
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
