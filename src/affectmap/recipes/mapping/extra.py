"""Rows that only train: damaged copies and fragments of the rated speech, and anchors from acted corpora."""

import numpy as np
import pandas as pd

from affectmap.corpora.corpus import corpora_of
from affectmap.evaluation.folds import Claim, Fit, Plan, Sets, training_corpora
from affectmap.evaluation.identity import identify, shares
from affectmap.evaluation.protocols import DEFINITIONS

ANCHOR_KINDS = ("anchor", "anchor_copy")
ANCHORED = "another corpus, but its speakers gave anchors"


class ExtraRows:
    """`table` has the experiment's own rows, then the extra ones. A copy's `source` is its original's row."""

    def __init__(self, own: pd.DataFrame, extra: pd.DataFrame, sets: Sets) -> None:
        self._sets = sets
        table = pd.concat([own.assign(original=own["utterance"]), extra], ignore_index=True)
        is_anchor = table["kind"].isin(ANCHOR_KINDS)
        keys = is_anchor.astype(str) + table["corpus"] + "/" + table["original"]
        table["source"] = pd.Series(table.index).groupby(keys).transform("first")
        anchor_units = table["corpus"] + "/anchor " + table["speaker"]
        table["unit"] = anchor_units.where(is_anchor, table["unit"].fillna("").to_numpy()[table["source"]])
        self.table, self._anchors = table, np.flatnonzero(is_anchor)
        self._copies = np.flatnonzero(~is_anchor & (table.index >= len(own)))
        if len(self._anchors):
            self._ids = identify(table, training_corpora(sets))

    def _anchors_of(self, fit: Fit) -> np.ndarray:
        corpora = self.table["corpus"].iloc[self._anchors]
        return self._anchors[~corpora.isin(corpora_of(self._sets[fit.train_set]))]

    def _related(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        return np.any([shares(self._ids, others, rows, kind) for kind in DEFINITIONS["speaker"].apart], axis=0)

    def added_to(self, fit: Fit) -> Fit:
        """A copy trains where its original does. A fold takes no anchor that has to do with its test side."""
        copies = self._copies[np.isin(self.table["source"].to_numpy()[self._copies], fit.train)]
        if len(anchors := self._anchors_of(fit)) and fit.protocol != "cross-corpus":
            anchors = anchors[~self._related(anchors, fit.test)]
        return fit._replace(train=np.concatenate([fit.train, copies, anchors]))

    def amended(self, plan: Plan) -> Plan:
        """A model must not depend on what it is tested on, so it keeps its anchors, and those clips are not scored."""
        fits, changed = [], {}
        for fit in plan.fits:
            if fit.protocol == "cross-corpus" and len(anchors := self._anchors_of(fit)):
                corpora = self.table["corpus"].to_numpy()[fit.test]
                is_anchor = shares(self._ids, anchors, fit.test, "recording")
                for corpus in set(corpora[self._related(fit.test, anchors)]):
                    own = is_anchor[corpora == corpus]
                    cell, note = (
                        (fit.train_set, corpus, fit.protocol),
                        f"{own.sum()} of its {len(own)} clips are anchors, and are not scored",
                    )
                    changed[cell] = Claim(*cell, not own.all(), "" if own.all() else ANCHORED, note)
                fit = fit._replace(test=fit.test[~is_anchor])
            fits.append(fit)
        return Plan(fits, [changed.get(claim[:3], claim) for claim in plan.claims])
