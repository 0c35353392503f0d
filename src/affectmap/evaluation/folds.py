"""Every fit that an experiment needs, and what may be claimed of each score."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from affectmap.corpora.corpus import corpora_of
from affectmap.evaluation.protocols import (
    DEFINITIONS,
    HOLD_OUT,
    PROTOCOLS,
    assert_disjoint,
    overlap,
    own_split_claim,
    unrelated,
    why_no_folds,
)
from affectmap.evaluation.splits import FOLD_COLUMNS, LEFT_OUT, NEVER_TESTED, held_out_folds

Sets = dict[str, list[str]]  # a name, and its parts: 'corpus' or 'corpus:language'
FEWEST_TO_TRAIN = 2


class Fit(NamedTuple):
    train_set: str
    protocol: str
    fold: int | None
    train: np.ndarray
    test: np.ndarray


class Claim(NamedTuple):
    """What stands beside the scores of one cell or, if they are not `given`, why there are none."""

    train: str
    test: str
    protocol: str
    given: bool
    claim: str = ""
    note: str = ""


class Plan(NamedTuple):
    fits: list[Fit]
    claims: list[Claim]


def in_set(table: pd.DataFrame, parts: Sequence[str]) -> pd.Series:
    inside = pd.Series(False, table.index)
    for corpus, _, language in (part.partition(":") for part in parts):
        inside |= (table["corpus"] == corpus) & ((table["language"] == language) | (not language))
    return inside


def training_corpora(sets: Sets) -> list[str]:
    return corpora_of([part for parts in sets.values() for part in parts])


def _notes(*notes: str) -> str:
    return "; ".join(filter(None, notes))


class _Planner:
    def __init__(self, table: pd.DataFrame, sets: Sets, is_labelled: np.ndarray) -> None:
        self.table, self.sets, self.plan = table, sets, Plan([], [])
        self.members = {name: in_set(table, parts).to_numpy() for name, parts in sets.items()}
        self.trains = is_labelled & table["may_train"].to_numpy()

    def _add(self, name: str, protocol: str, fold: int | None, train: np.ndarray, test: np.ndarray) -> bool:
        if len(train := train[self.trains[train]]) < FEWEST_TO_TRAIN:
            return False
        assert_disjoint(self.table, train, test, protocol)
        self.plan.fits.append(Fit(name, protocol, fold, train, test))
        return True

    def _held_back(self, name: str) -> str:
        rows = self.table.loc[self.members[name], ["split", "may_train"]]
        copies = (~rows["may_train"] & (rows["split"] != "test")).sum()
        return f"{copies} rows share audio with a corpus's own test rows, and train nothing" if copies else ""

    def cross_validate(self, name: str, protocol: str) -> bool:
        rows = self.table[self.members[name]]
        if not sum(self._add(name, protocol, *fold) for fold in held_out_folds(rows, protocol)):
            self.plan.claims.append(Claim(name, name, protocol, False, note=why_no_folds(rows, protocol)))
            return False
        folds = rows[FOLD_COLUMNS.get(protocol, "speaker_block")]
        claim, notes = PROTOCOLS[protocol], []
        if protocol.startswith("speaker") and (rows["group"] != "").any():
            claim += ", nor any group"
        if (folds == NEVER_TESTED).any():
            claim = f"{PROTOCOLS['own-split']}{'' if rows['has_own_split'].all() else ' where it has one'}: {claim}"
        elif rows["has_own_split"].any():
            notes.append("the corpus's own test rows are scored, but never train")
        if unknown := (folds == LEFT_OUT).sum():
            notes.append(f"{unknown} rows with no known {DEFINITIONS[protocol].known[0]} are on neither side")
        self.plan.claims.append(Claim(name, name, protocol, True, claim, _notes(*notes)))
        return True

    def hold_out(self, name: str) -> None:
        is_test, is_own = (self.table["random"] == "test").to_numpy(), self.table["has_own_split"].to_numpy()
        train = np.flatnonzero(self.members[name] & ~is_test & self.trains)
        for protocol, included in zip(HOLD_OUT, (is_own, ~is_own), strict=True):
            tests = {other: np.flatnonzero(inside & is_test & included) for other, inside in self.members.items()}
            if not (tests := {other: rows for other, rows in tests.items() if len(rows)}):
                continue
            if not self._add(name, protocol, None, train, np.unique(np.concatenate(list(tests.values())))):
                self.plan.claims.append(Claim(name, name, protocol, False, note="too little is left to train on"))
                continue
            for other, test in tests.items():
                claim, note = PROTOCOLS[protocol], ""
                if protocol == "own-split":
                    claim = own_split_claim(self.table, train, test)
                    note = _notes(overlap(self.table, train, test, ("speaker", "group")), self._held_back(name))
                self.plan.claims.append(Claim(name, other, protocol, True, claim, note))

    def cross_corpus(self, name: str) -> None:
        train = np.flatnonzero(self.members[name] & self.trains)
        others = self.table[["corpus"]][~self.table["corpus"].isin(corpora_of(self.sets[name]))]
        test = unrelated(self.table, train, others.index.to_numpy())
        if not self._add(name, "cross-corpus", None, train, test):
            note = _notes("it has fewer than two labelled utterances that may train", self._held_back(name))
            self.plan.claims.append(Claim(name, name, "cross-corpus", False, note=note))
            return
        for corpus, rows in others.groupby("corpus").groups.items():
            claim, kept = PROTOCOLS["cross-corpus"], int(np.isin(rows, test).sum())
            note = overlap(self.table, train, rows.to_numpy(), DEFINITIONS["cross-corpus"].apart)
            if note and kept:
                claim, note = "another corpus, less what it shares with training", f"{note}; only {kept} are scored"
            self.plan.claims.append(Claim(name, str(corpus), "cross-corpus", kept > 0, claim if kept else "", note))


def plan_fits(table: pd.DataFrame, sets: Sets, main: str, protocols: Sequence[str], is_labelled: np.ndarray) -> Plan:
    """`table` has its splits, and is indexed from 0. Every fit has passed the check of its protocol.

    The cross-corpus fit takes a whole set, and is also its model. `kfold` runs on the main set alone. `group` stands
    in for `speaker` where only groups can be kept apart, and `own-split` for `random` where a corpus has one.
    """
    planner = _Planner(table, sets, is_labelled)
    for name in sets:
        for protocol in dict.fromkeys((*protocols, "cross-corpus")):
            if protocol == "cross-corpus":
                planner.cross_corpus(name)
            elif protocol == "random":
                planner.hold_out(name)
            elif protocol != "kfold" or name == main:
                is_given = planner.cross_validate(name, protocol)
                if protocol == "speaker" and not is_given and table["group_fold"][planner.members[name]].max() > 0:
                    planner.cross_validate(name, "group")
    return planner.plan


def with_fewer_speakers(table: pd.DataFrame, fits: Sequence[Fit], count: int, seed: int) -> Iterator[Fit]:
    """The same folds, each trained on `count` of its speakers. For one seed, a smaller choice lies within a larger."""
    for fit in fits:
        speakers = table["speaker_id"].to_numpy()[fit.train]
        chosen = np.random.default_rng([seed, fit.fold or 0]).permutation(np.unique(speakers))[:count]
        yield fit._replace(train=fit.train[np.isin(speakers, chosen)])
