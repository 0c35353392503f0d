"""Each claim of Lui's paper as a test on measured numbers."""

from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from affectmap.evaluation.intervals import share_interval
from affectmap.evaluation.metrics import class_terms, d_prime, uar_of_sums
from affectmap.recipes.lui.axes import MEASURES
from affectmap.recipes.lui.classify import ONE_AGAINST_SIX, SEVEN_CLASS, Study
from affectmap.recipes.lui.valence import AXES

ENERGY_CLASSES = (["happy", "angry"], ["neutral", "fearful", "disgusted"], ["sad", "bored"])
PRODUCT_ORDER = ["fearful", "disgusted", "sad", "angry"]
PUBLISHED_SVM, PUBLISHED_KNN = 0.8581, 0.815
CLOSE_ENOUGH = 0.02


class Claim(NamedTuple):
    claim: str
    published: str
    measured: str
    holds: bool


def clip_measures(study: Study, vectors: np.ndarray) -> pd.DataFrame:
    """Each clip's axes, with its valence predicted from other speakers."""
    axes = dict(zip(AXES, study.held_out(study.axes(vectors), "speaker").T, strict=True))
    others = {name: vectors[:, index].astype(float) for name, index in MEASURES.items()}
    return study.rows[["corpus", "utterance", "speaker", "emotion", "file", "start", "end", "channel"]].assign(
        **axes, **others, true_valence=study.valences
    )


def _falling(means: pd.Series) -> str:
    return " > ".join(means.sort_values(ascending=False).index)


def _valence_claim(clips: pd.DataFrame) -> Claim:
    classes = np.unique(clips["true_valence"])
    terms = class_terms(clips["true_valence"].to_numpy(), clips["valence"].to_numpy())
    uar, (low, _) = float(uar_of_sums(terms.sum(axis=0))), share_interval(terms, clips["speaker"], uar_of_sums)
    measured = f"unweighted recall {uar:.1%} on held-out speakers" + ("" if np.isnan(low) else f", at least {low:.1%}")
    holds = (uar if np.isnan(low) else low) > 1 / len(classes)
    return Claim("LFPC shape tells three valence classes apart (better than chance)", "no figure", measured, holds)


def _separation_claim(clips: pd.DataFrame) -> Claim:
    groups = {emotion: rows[list(AXES)].to_numpy() for emotion, rows in clips.groupby("emotion")}
    pairs = [pair for pair in combinations(groups, 2) if set(pair) != {"sad", "bored"}]
    apart = sum(any(abs(d_prime(groups[a][:, axis], groups[b][:, axis])) >= 1 for axis in range(3)) for a, b in pairs)
    claim = "The emotions sit apart, but for sad and bored (d′ of 1 on some axis)"
    return Claim(claim, "all other pairs", f"{apart} of {len(pairs)} pairs", apart == len(pairs))


def judge(clips: pd.DataFrame, classification: pd.DataFrame) -> Iterator[Claim]:
    """`classification` holds the rows of the three axes."""
    means = clips.groupby("emotion")[["energy", *MEASURES]].mean()
    energy = [means["energy"].reindex(emotions) for emotions in ENERGY_CLASSES]
    yield Claim(
        "Energy falls in three classes",
        " > ".join(", ".join(emotions) for emotions in ENERGY_CLASSES),
        _falling(means["energy"]),
        all(higher.min() > lower.max() for higher, lower in pairwise(energy)),
    )
    yield _valence_claim(clips)
    rsd = means["rsd"].reindex(["fearful", "sad", "angry"])
    yield Claim(
        "The RSD is higher for less dominant emotions", "fearful, sad > angry", _falling(rsd), rsd.idxmin() == "angry"
    )
    likeness = means["rsd"].corr(means["bounded_rsd"], method="spearman")
    yield Claim(
        "Both normalisations show one trend (rank correlation above 0.7)",
        "a similar trend",
        f"{likeness:.2f}",
        likeness > 0.7,
    )
    order = _falling(means["lfpc_ps"].reindex(PRODUCT_ORDER))
    yield Claim(
        "LFPC_ps orders the negative emotions", " > ".join(PRODUCT_ORDER), order, order == " > ".join(PRODUCT_ORDER)
    )
    correlations = [clips[a].corr(clips[b]) for a, b in combinations(AXES, 2)]
    yield Claim(
        "The axes have small positive correlations (0 to 0.3)",
        "small and positive",
        ", ".join(f"{value:.2f}" for value in correlations),
        all(0 < value < 0.3 for value in correlations),
    )
    yield _separation_claim(clips)

    paper_protocol = classification[classification["protocol"] == "kfold"].set_index(["classifier", "task"])
    svm, knn = paper_protocol.loc["svm", ONE_AGAINST_SIX], paper_protocol.loc["knn", SEVEN_CLASS]
    for name, row, published in (("One-against-six SVM", svm, PUBLISHED_SVM), ("Seven-class k-NN", knn, PUBLISHED_KNN)):
        holds = row["accuracy"] >= published - CLOSE_ENOUGH
        yield Claim(
            f"{name} reaches its accuracy (within 2 points)", f"{published:.2%}", f"{row['accuracy']:.2%}", holds
        )
    yield Claim(
        "That SVM does better than always answering no (by 2 points)",
        f"{PUBLISHED_SVM:.2%} against {svm['chance']:.2%}",
        f"{svm['accuracy']:.2%}; unweighted recall {svm['uar']:.1%}",
        svm["accuracy"] >= svm["chance"] + CLOSE_ENOUGH,
    )
