"""What the library must know of a kind of recipe, and the types that its settings are made of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import inf
from typing import Annotated, Any, TypeVar

from annotated_types import Ge, Interval, MinLen
from typing_extensions import TypedDict

from affectmap.recipes.experiment import Experiment

Element = TypeVar("Element")
Count = Annotated[int, Ge(1)]
Whole = Annotated[int, Ge(0)]
Number = Annotated[float, Interval(gt=-inf, lt=inf)]
Positive = Annotated[float, Interval(gt=0, lt=inf)]
NotNegative = Annotated[float, Interval(ge=0, lt=inf)]
Share = Annotated[float, Interval(ge=0, le=1)]
BelowOne = Annotated[float, Interval(ge=0, lt=1)]
Some = Annotated[list[Element], MinLen(1)]
Seed = Annotated[int, Interval(ge=0, le=2**31)]


class Seeded(TypedDict):
    seed: Seed


class Report(TypedDict):
    embed_audio: bool


@dataclass(frozen=True)
class Kind:
    """A recipe.toml names its kind, so a copy of a recipe's folder runs under any name."""

    settings: type  # a TypedDict of the tables in recipe.toml
    choose: Callable[[Experiment], None]  # fills in the corpora and the rest, and reports every fault that it can see
    options: tuple[str, ...] = ()  # those of run.sh that it takes, besides the ones that every recipe does
    downloads: Callable[[dict[str, Any]], Iterable[str]] = lambda settings: ()  # the corpora that it can fetch
    install: Callable[[dict[str, Any]], object] = lambda settings: None  # fetches what else its jobs need
