"""The settings of extra training rows, which egs/open/recipe.toml explains."""

from typing import Annotated, Literal, NotRequired

from annotated_types import Len
from typing_extensions import TypedDict

from affectmap.recipes.kind import Count, NotNegative, Number, Positive, Share, Some, Whole


class Damage(TypedDict):
    """What audio/damage.py takes."""

    noise: list[str]
    music: list[str]
    voices: list[str]
    rooms: list[str]
    noise_share: Share
    snr_db: Annotated[list[Number], Len(2, 2)]
    room_share: Share
    high_pass_share: Share
    telephone_share: Share
    band_limit_share: Share
    mp3_share: Share


class DamagedCopies(Damage):
    copies: Whole
    fragments: Whole


class Anchors(TypedDict):
    corpora: list[str]
    clips: Count
    copies: Whole
    weight: NotNegative
    dimensions: Some[Literal["activation", "valence", "dominance"]]
    gamma_factors: NotRequired[Some[Positive]]
    costs: NotRequired[Some[Positive]]
