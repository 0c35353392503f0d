"""Where each emotion lands: centroids, the paper's two distances, and its hypothesis as six rules."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from affectmap.evaluation.intervals import over_speakers
from affectmap.evaluation.metrics import d_prime
from affectmap.evaluation.scores import persons_of
from affectmap.scale import DIMENSIONS


class Contrast(NamedTuple):
    """The first emotion's centroid should lie above the second's."""

    dimension: str
    higher: str
    lower: str


DISTANCES = (Contrast("valence", "happy", "angry"), Contrast("activation", "angry", "sad"))
RULES = {
    "angry above neutral in activation": Contrast("activation", "angry", "neutral"),
    "angry below neutral in valence": Contrast("valence", "neutral", "angry"),
    "happy above neutral in activation": Contrast("activation", "happy", "neutral"),
    "happy above neutral in valence": Contrast("valence", "happy", "neutral"),
    "sad below neutral in valence": Contrast("valence", "neutral", "sad"),
    "sad below angry in activation": Contrast("activation", "angry", "sad"),
}
PREFERRED_PROTOCOLS = ("cross-corpus", "speaker", "group", "kfold", "own-split", "random")


def placements(predictions: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """For each training set and corpus, the predictions of the strictest protocol that has any."""
    for (train, corpus), rows in predictions.groupby(["train", "corpus"], sort=False):
        for protocol in PREFERRED_PROTOCOLS:
            if len(chosen := rows[rows["protocol"] == protocol]):
                yield str(train), str(corpus), chosen
                break


def _difference_of_means(sums: np.ndarray) -> np.ndarray:
    return sums[..., 0] / sums[..., 1] - sums[..., 2] / sums[..., 3]


def measure_contrast(rows: pd.DataFrame, contrast: Contrast) -> dict[str, float] | None:
    rows = rows[rows["emotion"].isin(contrast[1:]) & rows[contrast.dimension].notna()]
    scores, is_higher = rows[contrast.dimension].to_numpy(), (rows["emotion"] == contrast.higher).to_numpy()
    if is_higher.all() or not is_higher.any():
        return None
    terms = np.column_stack([scores * is_higher, is_higher, scores * ~is_higher, ~is_higher])
    weights = np.where(is_higher, 1 / is_higher.sum(), 1 / (~is_higher).sum())
    distance = over_speakers(terms, persons_of(rows), _difference_of_means, weights)
    low, high = distance.interval
    return {
        "distance": distance.value,
        "low": low,
        "high": high,
        "d_prime": d_prime(scores[is_higher], scores[~is_higher]),
    }


def verdict_on(measures: dict[str, float] | None) -> str:
    """A rule holds or fails only if its whole interval says so. Without an interval it does neither."""
    if not measures:
        return "not testable"
    return "holds" if measures["low"] > 0 else "fails" if measures["high"] < 0 else "inconclusive"


def centroid_tables(
    predictions: pd.DataFrame, seen_corpora: Collection[str], development_corpora: Collection[str]
) -> dict[str, pd.DataFrame]:
    """The extractor or the anchors came from `seen_corpora`. The scores of `development_corpora` guided the design."""
    centroids, distances, by_speaker, verdicts = [], [], [], []
    for train, corpus, rows in placements(predictions):
        if (rows := rows[(rows["emotion"] != "") & rows[list(DIMENSIONS)].notna().any(axis=1)]).empty:
            continue
        protocol = rows["protocol"].iloc[0]
        seen = protocol != "cross-corpus" or corpus in seen_corpora
        cell = {"train": train, "corpus": corpus, "protocol": protocol, "seen": seen}
        cell["development"] = corpus in development_corpora
        for emotion, part in rows.groupby("emotion"):
            centroids.append(cell | {"emotion": emotion, "n": len(part), **part[list(DIMENSIONS)].mean().to_dict()})
        measured = {contrast: measure_contrast(rows, contrast) for contrast in {*DISTANCES, *RULES.values()}}
        for contrast in DISTANCES:
            if measures := measured[contrast]:
                named = cell | {"dimension": contrast.dimension, "pair": f"{contrast.higher}-{contrast.lower}"}
                distances.append(named | measures)
                for person, part in rows.groupby(persons_of(rows)) if np.isnan(measures["low"]) else ():
                    speaker = str(person).removeprefix(f"{corpus}/")
                    by_speaker.append(named | {"speaker": speaker} | (measure_contrast(part, contrast) or {}))
        for rule, contrast in RULES.items():
            measures = measured[contrast]
            verdicts.append(cell | {"rule": rule, "verdict": verdict_on(measures)} | (measures or {}))

    def table(rows: list[dict], columns: str) -> pd.DataFrame:
        return pd.DataFrame(rows, columns=["train", "corpus", *columns.split(), "seen", "protocol", "development"])

    return {
        "centroids": table(centroids, "emotion n activation valence dominance"),
        "distances": table(distances, "dimension pair distance low high d_prime"),
        "speaker_distances": table(by_speaker, "dimension pair speaker distance d_prime"),
        "hypothesis": table(verdicts, "rule verdict distance low high d_prime"),
    }


def comparable(distances: pd.DataFrame) -> pd.DataFrame:
    """The rows that a mean may cover: corpora that no training set saw, and that every one has a distance for."""
    by_case = distances.groupby(["corpus", "dimension"])
    complete = by_case["train"].transform("size") == distances["train"].nunique()
    return distances[complete & ~by_case["seen"].transform("any").astype(bool)]


def mean_distances(distances: pd.DataFrame) -> pd.DataFrame:
    """Each training set's mean, and the number of corpora on which it beats every other at two decimals."""
    rows = comparable(distances).assign(rounded=lambda table: table["distance"].astype(float).round(2))
    rivals = rows.groupby(["corpus", "dimension"])["rounded"]
    rows = rows.assign(wins=rivals.rank(method="max", ascending=False) == 1)
    means = rows.groupby(["train", "dimension", "pair"], sort=False).agg(
        corpora=("corpus", "size"), distance=("distance", "mean"), d_prime=("d_prime", "mean"), wins=("wins", "sum")
    )
    return means.reset_index()
