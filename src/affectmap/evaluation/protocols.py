"""What each protocol claims, the one check behind every claim, and the reason when one cannot be kept."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from affectmap.evaluation.identity import NONE, joined, shares
from affectmap.evaluation.splits import UNAVAILABLE


class Protocol(NamedTuple):
    claim: str
    apart: tuple[str, ...]  # the kinds of id that no fold has on both sides
    known: tuple[str, ...] = ()  # those that each of its rows must have


# From the strictest down: the order in which scores are given.
DEFINITIONS = {
    "speaker": Protocol("no speaker on both sides", ("recording", "speaker", "group"), ("speaker",)),
    "speaker-text": Protocol(
        "no speaker and no sentence on both sides",
        ("recording", "speaker", "group", "sentence"),
        ("speaker", "sentence"),
    ),
    "group": Protocol("no group on both sides; a speaker may be", ("recording", "group"), ("group",)),
    "cross-corpus": Protocol("a whole other corpus", ("recording", "speaker", "group")),
    "own-split": Protocol("the corpus's own split", ("recording",)),
    "random": Protocol("90/10 split, speakers on both sides", ("recording",)),
    "kfold": Protocol("ten folds, speakers on both sides", ("recording",)),
}
PROTOCOLS = {name: protocol.claim for name, protocol in DEFINITIONS.items()}
NORMALISED = "; each test speaker is normalised on their own speech"
HOLD_OUT = ("own-split", "random")  # one split, on which every training set meets every other's test side


def assert_disjoint(table: pd.DataFrame, train: np.ndarray, test: np.ndarray, protocol: str) -> None:
    """Stop, rather than report a score whose test side has leaked into its training side."""
    for kind in DEFINITIONS[protocol].apart:
        if (leaked := shares(table, train, test, kind)).any():
            example = table["utterance"].iloc[test[leaked.argmax()]]
            raise AssertionError(f"a {protocol} fold has the {kind} of {example} on both sides")
    for kind in DEFINITIONS[protocol].known:
        if NONE in table[f"{kind}_id"].to_numpy()[np.concatenate([train, test])]:
            raise AssertionError(f"a {protocol} fold has a row whose {kind} is unknown")


def unrelated(table: pd.DataFrame, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    """The test rows that have nothing in common with training.

    Once a corpus is seen to overlap with it, that corpus's rows with no known speaker cannot be vouched for either.
    """
    related = np.any([shares(table, train, test, kind) for kind in DEFINITIONS["cross-corpus"].apart], axis=0)
    rows = table[["corpus", "speaker_id"]].iloc[test]
    is_doubtful = (rows["speaker_id"] == NONE) & rows["corpus"].isin(rows["corpus"][related].unique())
    return test[~related & ~is_doubtful.to_numpy()]


def overlap(table: pd.DataFrame, train: np.ndarray, test: np.ndarray, kinds: tuple[str, ...]) -> str:
    """Such as '392 of 617 test rows share a group with training', or nothing."""
    counts = {kind: shares(table, train, test, kind).sum() for kind in kinds}
    return "; ".join(
        f"{count} of {len(test)} test rows share a {kind} with training" for kind, count in counts.items() if count
    )


def own_split_claim(table: pd.DataFrame, train: np.ndarray, test: np.ndarray) -> str:
    """A corpus's own split is taken as it is, so say what it turns out to keep apart."""
    findings = []
    for kind in ("speaker", "group"):
        is_known = table[f"{kind}_id"].to_numpy()[np.concatenate([train, test])] != NONE
        if shares(table, train, test, kind).any():
            findings.append(f"{kind}s on both sides")
        elif is_known.all():
            findings.append(f"no {kind} on both sides")
        elif kind == "speaker":
            findings.append(f"{'some ' * bool(is_known.any())}speakers unknown")
    return f"{PROTOCOLS['own-split']}: {', '.join(findings)}"


def why_no_folds(rows: pd.DataFrame, protocol: str) -> str:
    for name, corpus in rows.groupby("corpus") if protocol.startswith("speaker") else ():
        speakers = corpus["speaker_id"].to_numpy()
        if (speakers == NONE).all():
            if corpus["speaker"].nunique() == len(corpus) > 1:
                return f"every utterance of {name} is its own speaker, which means that its speakers are unknown"
            return f"{name} does not say who speaks"
        if corpus["speaker_fold"].iloc[0] == UNAVAILABLE:
            if len(set(speakers) - {NONE}) == 1:
                alike = " once ids that are spelt alike, or share a clip, are joined" * (
                    corpus["speaker"].nunique() > 1
                )
                return f"{name} has only one speaker{alike}"
            if len(set(joined(speakers, corpus["recording_id"].to_numpy())[speakers != NONE])) == 1:
                return f"overlapping segments link all the speakers of {name}, so none can be held out"
            return (
                f"its groups link all the speakers of {name}, so none can be held out without parting a group. "
                "Remove the groups if only speakers need to stay apart"
            )
        if protocol == "speaker-text" and corpus["text_block"].iloc[0] == UNAVAILABLE:
            return f"it needs the text of every utterance of {name}, and two sentences or more"
    return "no fold has both something to test and two labelled utterances to train on"
