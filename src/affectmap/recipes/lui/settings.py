"""The settings of the lui recipe, which egs/lui/recipe.toml explains, and what it checks before any work."""

from typing import Annotated, Literal

from annotated_types import Ge, Interval
from typing_extensions import TypedDict

from affectmap.recipes.experiment import Experiment
from affectmap.recipes.kind import BelowOne, Count, Kind, NotNegative, Positive, Report, Seeded, Some
from affectmap.recipes.selection import Holdings, choose_extractor

Band = Annotated[int, Interval(ge=1, le=12)]
EnergyReference = Literal["sample", "frame", "full-scale"]
OverTime = Literal["mean", "sum"]
Unit = Literal["amplitude", "power", "decibel"]


class Design(Seeded):
    extractor: str


class Corpora(TypedDict):
    main: str
    repeat: str
    rated: str


class Clips(TypedDict):
    per_emotion: Count
    main_emotions: Some[str]
    repeat_emotions: Some[str]


class Features(TypedDict):
    frame_ms: Positive
    hop_ms: Positive
    lowest_edge: NotNegative
    first_bandwidth: Positive
    alpha: Positive
    divide_by_bins: bool
    active_share: BelowOne
    energy_reference: EnergyReference
    energy_over_time: OverTime
    normalise_in: Unit
    first_band: Band
    last_band: Band


class Alternatives(TypedDict):
    hop_ms: list[Positive]
    alpha: list[Positive]
    divide_by_bins: list[bool]
    active_share: list[BelowOne]
    energy_reference: list[EnergyReference]
    energy_over_time: list[OverTime]
    normalise_in: list[Unit]


class Valence(TypedDict):
    positive: Some[str]
    negative: Some[str]


class Classifiers(TypedDict):
    folds: Annotated[int, Ge(2)]
    neighbours: Count
    cost: Positive


class LuiSettings(TypedDict):
    experiment: Design
    corpora: Corpora
    clips: Clips
    features: Features
    alternatives: Alternatives
    valence: Valence
    classifiers: Classifiers
    report: Report


def choose(experiment: Experiment) -> None:
    names = experiment.settings["corpora"]
    holdings = Holdings(experiment, list(names.values()))
    extras = [names["repeat"], names["rated"]]
    experiment.left_out += [holdings.absence(name) for name in extras if name not in holdings.folders]
    experiment.corpora = holdings.require([names["main"], *(name for name in extras if name in holdings.folders)])
    choose_extractor(experiment)


LUI = Kind(LuiSettings, choose, ("extractor", "engine"), downloads=lambda settings: settings["corpora"].values())
