"""Each corpus's splits, drawn once, and the folds that the protocols make of them."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from affectmap.corpora.corpus import UNKNOWN_SPEAKER
from affectmap.files import digest

TEST_SHARE = 0.1
FOLDS = 10
MOST_TO_LEAVE_OUT_SINGLY = 20
BLOCKS = 5  # of speakers, and of sentences, in speaker-text
NEVER_TESTED, UNAVAILABLE = -1, -2


def shuffled_ranks(names: Sequence[object], *salt: object) -> np.ndarray:
    """A seeded order that depends on the names alone, not on how they were listed."""
    key = digest(salt)[:16]
    return pd.util.hash_array(np.array(list(map(str, names)), object), hash_key=key).argsort().argsort()


def speaker_groups(corpus: pd.DataFrame) -> np.ndarray:
    """Number the sets of rows that are joined by a speaker or by the corpus's own group."""
    speakers, names = pd.factorize(corpus["speaker"], sort=True)
    has_group = (corpus["group"] != "").to_numpy()
    groups = pd.factorize(corpus["group"], sort=True)[0]
    # A row without a known speaker belongs to its group alone.
    speakers = np.where(has_group & (corpus["speaker"] == UNKNOWN_SPEAKER), len(names) + groups, speakers)
    size = len(names) + groups.max() + 1
    links = coo_array((np.ones(has_group.sum()), (speakers[has_group], len(names) + groups[has_group])), (size, size))
    joined = connected_components(links, directed=False)[1][speakers]
    return pd.factorize(joined if len(set(joined)) > 1 else speakers, sort=True)[0]


def _speaker_folds(corpus: pd.DataFrame, groups: np.ndarray, seed: int) -> np.ndarray:
    count = groups.max() + 1
    if count <= MOST_TO_LEAVE_OUT_SINGLY:
        return groups if count > 1 else np.full(len(corpus), UNAVAILABLE)
    return shuffled_ranks(range(count), seed, "speaker")[groups] % FOLDS


def draw_splits(corpus: pd.DataFrame, seed: int) -> pd.DataFrame:
    """For each row: its side of the random split, and its fold in each of the other protocols."""
    ranks = shuffled_ranks(corpus["utterance"], seed, "random")
    groups = speaker_groups(corpus)
    is_test = ranks < max(round(len(corpus) * TEST_SHARE), 1)
    speaker_fold = grouped = _speaker_folds(corpus, groups, seed)

    own_test = (corpus["split"] == "test").to_numpy()
    if own_test.any() and not own_test.all():
        is_test = own_test
        known = (corpus["speaker"] != UNKNOWN_SPEAKER).to_numpy()
        speakers = corpus["speaker"].to_numpy()
        if known.any() and not set(speakers[known & own_test]) & set(speakers[known & ~own_test]):
            speaker_fold = np.where(own_test, 0, NEVER_TESTED)

    texts, names = pd.factorize(corpus["text"], sort=True)
    has_texts = len(names) > 1 and "" not in names and grouped[0] != UNAVAILABLE
    return pd.DataFrame(
        {
            "group_number": groups,
            "random": np.where(is_test, "test", "train"),
            "kfold": shuffled_ranks(corpus["utterance"], seed, "kfold") % FOLDS,
            "speaker_fold": speaker_fold,
            "speaker_block": grouped % BLOCKS if has_texts else UNAVAILABLE,
            "text_block": shuffled_ranks(names, seed, "text")[texts] % BLOCKS if has_texts else UNAVAILABLE,
        },
        index=corpus.index,
    )


def held_out_folds(rows: pd.DataFrame, protocol: str) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each fold's number, training rows and test rows. A mix's fold is the union of its corpora's."""
    if protocol == "speaker-text":
        speakers, texts = rows["speaker_block"], rows["text_block"]
        sides = [
            ((speakers != speaker) & (texts != text), (speakers == speaker) & (texts == text))
            for speaker, text in product(range(BLOCKS), repeat=2)
            if UNAVAILABLE not in texts.to_numpy()
        ]
    else:
        folds = rows["kfold" if protocol == "kfold" else "speaker_fold"]
        count = 0 if UNAVAILABLE in folds.to_numpy() else folds.max() + 1
        sides = [(folds != fold, folds == fold) for fold in range(count)]
    for fold, (train, test) in enumerate(sides):
        if train.any() and test.any():
            yield fold, rows.index[train].to_numpy(), rows.index[test].to_numpy()


def assert_disjoint(table: pd.DataFrame, train: np.ndarray, test: np.ndarray, protocol: str) -> None:
    """Stop, rather than report a score whose test side has leaked into its training side."""
    if np.intersect1d(train, test).size:
        raise AssertionError(f"a {protocol} fold has an utterance on both sides")
    apart = {"speaker": ["speaker"], "speaker-text": ["speaker", "text"], "cross-corpus": ["corpus"]}
    for column in apart.get(protocol, []):
        sides = (
            set(map(tuple, table.loc[side, ["corpus", column]].drop_duplicates().to_numpy())) for side in (train, test)
        )
        if shared := {value for _, value in set.intersection(*sides)} - {UNKNOWN_SPEAKER}:
            raise AssertionError(f"a {protocol} fold has the {column} {shared.pop()} on both sides")
