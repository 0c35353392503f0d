"""The rows of a fit. Beside the rated utterances there may be damaged copies, fragments and weakly labelled anchors."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from affectmap.scale import DIMENSIONS


class Kind(IntEnum):
    RATED = 0
    COPY = 1
    FRAGMENT = 2  # teaches no score, only how far scores err on little speech
    ANCHOR = 3
    ANCHOR_COPY = 4


class Rows(NamedTuple):
    embeddings: np.ndarray
    ratings: np.ndarray  # NaN where there is none. A copy has its original's
    groups: np.ndarray  # rows that share a speaker or a dialogue share a number
    corpora: np.ndarray
    quality: np.ndarray  # `Speech.quality`, or NaN
    kinds: np.ndarray
    sources: np.ndarray  # one number for an utterance and all its copies
    emotions: np.ndarray  # a number for each name, or -1

    @classmethod
    def plain(cls, embeddings: np.ndarray, ratings: np.ndarray, groups: np.ndarray, corpora: np.ndarray) -> "Rows":
        """Rated utterances of which nothing more is known."""
        count = len(embeddings)
        kinds, quality = np.full(count, Kind.RATED), np.full((count, 2), np.nan)
        return cls(embeddings, ratings, groups, corpora, quality, kinds, np.arange(count), np.full(count, -1))

    def take(self, indices: np.ndarray) -> "Rows":
        return Rows(*(column[indices] for column in self))

    @property
    def is_anchor(self) -> np.ndarray:
        return self.kinds >= Kind.ANCHOR


def with_weak_targets(rows: Rows, dimensions: Sequence[str] = DIMENSIONS) -> Rows:
    """Each anchor gets the mean rating of its emotion among these rows, or NaN where no one rated it."""
    ratings, is_anchor = rows.ratings.copy(), rows.is_anchor
    for emotion in set(rows.emotions[is_anchor].tolist()) - {-1}:
        rated = np.ma.masked_invalid(ratings[(rows.emotions == emotion) & (rows.kinds == Kind.RATED)])
        if len(rated):
            ratings[is_anchor & (rows.emotions == emotion)] = rated.mean(axis=0).filled(np.nan)
    ratings[np.ix_(is_anchor, ~np.isin(DIMENSIONS, dimensions))] = np.nan
    return rows._replace(ratings=ratings)


def weights_of(rows: Rows, anchor_weight: float) -> np.ndarray:
    """An utterance as recorded counts as much as all its copies together, and the two halves add up to one."""
    is_copy = np.isin(rows.kinds, (Kind.COPY, Kind.ANCHOR_COPY))
    sources = np.unique(rows.sources, return_inverse=True)[1]
    copies = np.bincount(sources, is_copy)[sources]
    weights = np.where(is_copy, 0.5 / np.maximum(copies, 1), np.where(copies, 0.5, 1))
    return weights * np.where(rows.is_anchor, anchor_weight, 1) * (rows.kinds != Kind.FRAGMENT)
