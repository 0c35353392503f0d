"""Telling from a corpus's emotions whether its ratings run the other way, which would train a mirrored model."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import product
from math import fsum, isnan, sqrt
from pathlib import Path
from typing import Any

from affectmap.errors import AffectmapError

# Emotions that raters put high and low on each axis, the surest first.
POLES = {
    "activation": (("angry", "excited", "happy"), ("sad", "bored", "calm", "neutral")),
    "valence": (("happy", "excited"), ("sad", "angry", "disgusted", "fearful", "frustrated", "neutral")),
    "dominance": (("angry",), ("sad", "fearful")),
}
STANDARD_ERRORS_OF_PROOF = 3
LEAST_SPREAD = 0.5  # of one emotion's ratings: a handful of rows may show less by chance


def reversal(utterances: Iterable[Any], dimension: str) -> str | None:
    """The evidence that a dimension is reversed, from the surest pair of emotions that the corpus has."""
    ratings = defaultdict(list)
    for utterance in utterances:
        if (rating := getattr(utterance, dimension)) is not None and not isnan(rating):
            ratings[utterance.emotion].append(rating)
    for high, low in product(*POLES[dimension]):
        if high in ratings and low in ratings:
            means = {name: fsum(ratings[name]) / len(ratings[name]) for name in (high, low)}
            deviations = [rating - mean for name, mean in means.items() for rating in ratings[name]]
            spread = max(sqrt(fsum(each**2 for each in deviations) / max(len(deviations) - 2, 1)), LEAST_SPREAD)
            error = spread * sqrt(1 / len(ratings[high]) + 1 / len(ratings[low]))
            if means[low] - means[high] > STANDARD_ERRORS_OF_PROOF * error:
                return f"{high} is rated below {low} in {dimension} ({means[high]:.1f} against {means[low]:.1f})"
            break
    return None


def check_directions(utterances: Collection[Any], root: Path) -> None:
    """Each of `utterances` has an emotion and the three ratings."""
    for dimension in POLES:
        if evidence := reversal(utterances, dimension):
            raise AffectmapError(
                f"in {root}, {evidence}, so that scale is reversed. In a manifest.csv, head the column with its scale "
                f"from the lowest {dimension} to the highest, such as '{dimension} (5..1)'. In a data directory's "
                f"utt2{dimension}, write 6 minus each rating."
            )
