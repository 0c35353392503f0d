"""The settings of a mapping recipe, which egs/open/recipe.toml explains, and what it checks before any work."""

from typing import Literal

from typing_extensions import TypedDict

from affectmap.errors import unknown
from affectmap.recipes.damage_settings import Anchors, DamagedCopies
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.kind import Count, Kind, Positive, Report, Seeded, Some
from affectmap.recipes.mapping.sets import choose_sets
from affectmap.recipes.selection import choose_anchors, choose_extractor
from affectmap.regression.names import COMPARE_ALL, REGRESSORS


class Design(Seeded):
    extractor: str
    train: list[str]
    main: str
    test: list[str]
    compare: list[str]
    fetch: list[str]
    protocols: Some[Literal["speaker", "speaker-text", "cross-corpus", "random", "kfold"]]
    target: Literal["auto", "ratings", "classes"]
    repeats: Count
    learning_curve: list[Count]
    normalise_speakers: bool


class Regression(TypedDict):
    regressor: str
    tune: bool
    scalings: Some[Literal["none", "standard"]]
    gamma_factors: Some[Positive]
    costs: Some[Positive]
    normalise_ratings: bool
    exact_limit: Count
    landmarks: Count


class MappingSettings(TypedDict):
    experiment: Design
    sets: dict[str, Some[str]]
    regression: Regression
    damage: DamagedCopies
    anchors: Anchors
    report: Report


def choose_regressor(experiment: Experiment) -> None:
    experiment.regressor = experiment.options.get("regressor", experiment.settings["regression"]["regressor"])
    if experiment.regressor not in (*REGRESSORS, COMPARE_ALL):
        raise unknown("regressor", experiment.regressor, (*REGRESSORS, COMPARE_ALL))


def choose(experiment: Experiment) -> None:
    choose_regressor(experiment)
    choose_sets(experiment)
    choose_anchors(experiment)
    choose_extractor(experiment)


MAPPING = Kind(
    MappingSettings,
    choose,
    options=("train", "test", "regressor", "extractor", "engine", "embeddings"),
    downloads=lambda settings: settings["experiment"]["fetch"],
)
