"""Each training corpus's splits, drawn once, and the folds that the protocols make of them."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from affectmap.evaluation.identity import NONE, identify, joined, shares
from affectmap.files import digest

TEST_SHARE = 0.1
FOLDS = 10
MOST_TO_LEAVE_OUT_SINGLY = 20
BLOCKS = 5  # of speakers, and of sentences, in speaker-text
NEVER_TESTED, UNAVAILABLE, LEFT_OUT = -1, -2, -3
FOLD_COLUMNS = {"kfold": "kfold", "speaker": "speaker_fold", "group": "group_fold"}
SAVED_COLUMNS = ["random", "kfold", "speaker_fold", "speaker_block", "text_block", "group_fold", "may_train", "person"]
NOT_DRAWN = {"unit": "", "random": "", "has_own_split": False, "may_train": False} | dict.fromkeys(
    (*FOLD_COLUMNS.values(), "speaker_block", "text_block"), UNAVAILABLE
)


def shuffled_ranks(names: Sequence[object], *salt: object) -> np.ndarray:
    """A seeded order that depends on the names alone, not on how they were listed."""
    key = digest(salt)[:16]
    return pd.util.hash_array(np.array(list(map(str, names)), object), hash_key=key).argsort(kind="stable").argsort()


def _ranks_by(ids: np.ndarray, names: pd.Series, *salt: object) -> np.ndarray:
    """Each row gets the rank of its id, which goes by the name of the id's first row."""
    _, first, inverse = np.unique(ids, return_index=True, return_inverse=True)
    return shuffled_ranks(names.to_numpy()[first], *salt)[inverse]


def _folds_of(units: np.ndarray, included: np.ndarray, seed: int) -> np.ndarray:
    distinct, numbers = np.unique(units[included], return_inverse=True)
    if len(distinct) < 2:
        return np.full(len(units), UNAVAILABLE)
    if len(distinct) > MOST_TO_LEAVE_OUT_SINGLY:
        numbers = shuffled_ranks(range(len(distinct)), seed, "speaker")[numbers] % FOLDS
    folds = np.full(len(units), LEFT_OUT)
    folds[included] = numbers
    return folds


def _in_corpora_with(rows: pd.DataFrame, condition: np.ndarray) -> np.ndarray:
    return rows["corpus"].isin(rows["corpus"][condition].unique()).to_numpy()


def _draw(rows: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The splits of one corpus, or of several that share something. Rows that share audio are never parted."""
    recordings, speakers, groups, sentences = (
        rows[f"{kind}_id"].to_numpy() for kind in ("recording", "speaker", "group", "sentence")
    )
    has_speaker, has_group, units = speakers != NONE, groups != NONE, joined(speakers, groups, recordings)

    own_test = (rows["split"] == "test").to_numpy()
    has_own_split, may_train = _in_corpora_with(rows, own_test), ~np.isin(recordings, recordings[own_test])
    is_test, is_drawn = np.where(has_own_split, own_test, ~may_train), ~np.isin(recordings, recordings[has_own_split])
    ranks = _ranks_by(recordings[is_drawn], rows["utterance"][is_drawn], seed, "random")
    is_test[is_drawn] = ranks < max(round((ranks.max(initial=0) + 1) * TEST_SHARE), 1)

    speaker_fold = grouped = np.where(
        _in_corpora_with(rows, has_speaker), _folds_of(units, has_speaker, seed), UNAVAILABLE
    )
    sides = np.flatnonzero(has_speaker & may_train), np.flatnonzero(has_speaker & own_test)
    if (
        has_own_split.all()
        and all(map(len, sides))
        and not any(shares(rows, *sides, kind).any() for kind in ("speaker", "group"))
    ):
        speaker_fold = np.where(grouped < 0, grouped, np.where(own_test, 0, NEVER_TESTED))
    group_fold = _folds_of(joined(groups, recordings), has_group, seed)

    lacks_blocks = _in_corpora_with(rows, sentences == NONE) | (grouped == UNAVAILABLE) | (np.ptp(sentences) == 0)
    return pd.DataFrame(
        {
            "unit": f"{rows['corpus'].min()}/" + pd.Series(units, rows.index).astype(str),
            "random": np.where(is_test, "test", "train"),
            "has_own_split": has_own_split,
            "may_train": may_train,
            "kfold": _ranks_by(recordings, rows["utterance"], seed, "kfold") % FOLDS,
            "speaker_fold": speaker_fold,
            "group_fold": np.where(_in_corpora_with(rows, has_group), group_fold, UNAVAILABLE),
            "speaker_block": np.where(lacks_blocks, UNAVAILABLE, np.where(has_speaker, grouped % BLOCKS, LEFT_OUT)),
            "text_block": np.where(lacks_blocks, UNAVAILABLE, rows["text_block"]),
        },
        index=rows.index,
    )


def _families(rows: pd.DataFrame, *kinds: str) -> list[pd.DataFrame]:
    """Each corpus, together with those that share an id of these kinds with it."""
    families = joined(pd.factorize(rows["corpus"])[0], *(rows[f"{kind}_id"].to_numpy() for kind in kinds))
    return [family for _, family in rows.groupby(families)]


def redrawn(table: pd.DataFrame, training: Collection[str], seed: int) -> pd.DataFrame:
    """`table`, which has its ids, with each row's side of the hold-out split and its fold in each other protocol.

    `unit` names the rows that must stay together. A corpus's own test rows, and copies of them, may not train.
    """
    trains = table["corpus"].isin(training)
    rows = table.loc[trains, ["corpus", "utterance", "text", "split", *table.filter(regex="_id$")]]
    rows["text_block"] = 0
    for family in _families(rows, "sentence"):
        ranks = _ranks_by(family["sentence_id"].to_numpy(), family["text"], seed, "text")
        rows.loc[family.index, "text_block"] = ranks % BLOCKS
    parts = [_draw(family, seed) for family in _families(rows, "recording", "speaker", "group")]
    return table.assign(**pd.concat([*parts, pd.DataFrame(NOT_DRAWN, table.index[~trains])]))


def with_splits(
    table: pd.DataFrame, training: Collection[str], seed: int, vectors: np.ndarray | None = None
) -> pd.DataFrame:
    return redrawn(table.assign(**identify(table, training, vectors)), training, seed)


def held_out_folds(rows: pd.DataFrame, protocol: str) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each fold's number, training rows and test rows. A mix's fold is the union of its corpora's."""
    folds = rows["speaker_block" if protocol == "speaker-text" else FOLD_COLUMNS[protocol]].to_numpy()
    if UNAVAILABLE in folds or not len(folds):
        return
    if protocol == "speaker-text":
        texts = rows["text_block"].to_numpy()
        sides = (
            ((folds != speaker) & (texts != text), (folds == speaker) & (texts == text))
            for speaker, text in product(range(BLOCKS), repeat=2)
        )
    else:
        sides = ((folds != fold, folds == fold) for fold in range(folds.max() + 1))
    may_train = rows["may_train"].to_numpy() & (folds != LEFT_OUT)
    for fold, (train, test) in enumerate(sides):
        if (train & may_train).any() and test.any():
            yield fold, rows.index[train & may_train].to_numpy(), rows.index[test].to_numpy()
