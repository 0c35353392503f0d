"""Which rows of a run are the same recording, speaker, group or sentence, across all its corpora."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from affectmap.corpora.catalogue import CORPORA
from affectmap.corpora.spelling import id_key, names_nobody, sentence_key

NONE = -1  # the id of a row whose speaker, group or sentence is not known
KINDS = ("recording", "speaker", "group", "sentence")
TOUCHING_SECONDS = 1e-3  # segments that overlap by less only meet
FEWEST_VALUES_TO_KNOW_A_VECTOR = 8  # coarser vectors may be equal by chance


def joined(*labellings: np.ndarray) -> np.ndarray:
    """Number the sets of rows that are linked, however indirectly, by a label of any labelling.

    Sets are numbered in the order of their lowest label in the first labelling, and those without one come last.
    """
    count, size = len(labellings[0]), len(labellings[0])
    rows, nodes = [], []
    for labels in labellings:
        rows.append(labelled := np.flatnonzero(labels != NONE))
        nodes.append(size + labels[labelled])
        size += labels.max(initial=NONE) + 1
    links = coo_array((np.ones(sum(map(len, rows)), bool), (np.concatenate(rows), np.concatenate(nodes))), (size, size))
    sets = connected_components(links, directed=False)[1][:count]
    lowest = np.full(size, 2 * size)
    np.minimum.at(lowest, sets, np.where(labellings[0] == NONE, size + np.arange(count), labellings[0]))
    return np.unique(lowest[sets], return_inverse=True)[1]


def _numbered(texts: pd.Series, key: Callable[[str], object] = str) -> np.ndarray:
    """A number for each key, in the keys' order. An empty key is NONE."""
    codes, distinct = pd.factorize(texts)
    keys = np.array([key(text) or None for text in distinct.tolist()], object)
    return pd.factorize(keys, sort=key is not str)[0][codes]


def _within(scopes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Labels that match only inside one scope."""
    numbers = np.full(len(labels), NONE)
    known = labels != NONE
    numbers[known] = np.unique(scopes[known] * (labels.max(initial=0) + 1) + labels[known], return_inverse=True)[1]
    return numbers


def _file_on_disk(path: str) -> str:
    """Nothing, for a bare name that is no file: a data directory without audio has only keys."""
    with suppress(OSError, ValueError):
        status = os.stat(path)  # noqa: PTH116 (there may be a million)
        return f"{status.st_dev}:{status.st_ino or os.path.realpath(path)}"
    return path if "/" in path or " " in path else ""


def _overlaps(table: pd.DataFrame, recordings: np.ndarray) -> list[np.ndarray]:
    """For each channel, the runs of segments that overlap in a recording. A row with no channel is on every one."""
    starts, ends = table["start"].to_numpy(float), table["end"].astype(float).fillna(np.inf).to_numpy()
    channels, in_order = table["channel"].astype(float).fillna(0).to_numpy(), np.lexsort((starts, recordings))
    labellings = []
    for channel in set(channels) - {0} or {0}:
        rows = in_order[np.isin(channels[in_order], (0, channel))]
        reach = pd.Series(ends[rows]).groupby(recordings[rows]).cummax().to_numpy()
        goes_on = (np.diff(recordings[rows]) == 0) & (starts[rows][1:] < reach[:-1] - TOUCHING_SECONDS)
        labellings.append(np.full(len(table), NONE))
        labellings[-1][rows] = np.cumsum(np.append(False, ~goes_on))
    return labellings


def _equal_vectors(vectors: np.ndarray) -> np.ndarray:
    is_telling = (np.diff(np.sort(vectors[:, :64], axis=1), axis=1) > 0).sum(
        axis=1
    ) + 1 >= FEWEST_VALUES_TO_KNOW_A_VECTOR
    return np.where(is_telling, pd.factorize(np.array(list(map(bytes, vectors)), object))[0], NONE)


def _same_audio(table: pd.DataFrame, vectors: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are copies of each other, and those that share any audio at all.

    Where samples were never read, a file is known by its place on disk. Equal vectors mean a copy too, such as one
    channel of a stereo file, and so does Kaldi's utt2uniq.
    """
    samples, whole = _numbered(table["checksum"]), _numbered(table["recording_checksum"])
    corpora, recordings = pd.factorize(table["corpus"])[0], whole
    if NONE in whole:
        recordings = joined(whole, _numbered(table["file"], _file_on_disk), _within(corpora, _numbered(table["file"])))
    links = [samples] if vectors is None else [samples, _equal_vectors(vectors)]
    if "original" in table:
        links.append(_within(corpora, _numbered(table["original"])))
    copies = joined(*links)
    return copies, joined(copies, *_overlaps(table, recordings))


def _named_speakers(table: pd.DataFrame, corpora: np.ndarray, scopes: np.ndarray) -> np.ndarray:
    """Kaldi's way to say that speakers are unknown is to make every utterance its own speaker."""
    speakers = _within(scopes, _numbered(table["speaker"], lambda text: "" if names_nobody(text) else id_key(text)))
    speakers[(table["speaker"] == table["utterance"]).to_numpy()] = NONE
    is_real = np.ones(len(table), bool)
    for number, name in table["corpus"].groupby(corpora).first().items():
        named = speakers[(corpora == number) & (speakers != NONE)]
        if len(np.unique(named)) == len(named) > 1 or (name in CORPORA and not CORPORA[name].names_speakers):
            is_real[corpora == number] = False
    return np.where(np.isin(speakers, speakers[is_real]), speakers, NONE)


def _merged(labels: np.ndarray, *links: np.ndarray) -> np.ndarray:
    """Labels that `links` connect become one. A row without a label takes that of the rows it is linked to."""
    sets = joined(labels, *links)
    return np.where(np.isin(sets, sets[labels != NONE]), sets, NONE)


def identify(table: pd.DataFrame, training: Collection[str], vectors: np.ndarray | None = None) -> pd.DataFrame:
    """An id of each kind for every row, and `person`: the name of what intervals resample.

    An id belongs to its corpus, except that a user's own corpora share their ids when they train together.
    Speakers and groups are also one where they share a clip or, between corpora, any audio.
    """
    corpora, names = pd.factorize(table["corpus"], sort=True)
    scopes = np.array([0 if name in training and name not in CORPORA else 1 + n for n, name in enumerate(names)])[
        corpora
    ]
    copies, recordings = _same_audio(table, vectors)
    by_recording = pd.Series(corpora).groupby(recordings)
    across = np.where(by_recording.transform("min") != by_recording.transform("max"), recordings, NONE)
    ids = {
        "recording_id": recordings,
        "speaker_id": _merged(_named_speakers(table, corpora, scopes), copies, across),
        "group_id": _merged(_within(scopes, _numbered(table["group"], id_key)), copies, across),
        "sentence_id": _merged(_within(scopes, _numbered(table["text"], sentence_key)), copies),
    }
    return pd.DataFrame(ids, table.index).assign(person=lambda ids: _persons(table, ids))


def _persons(table: pd.DataFrame, ids: pd.DataFrame) -> pd.Series:
    """A row's speaker, or else its group. The rest of a corpus counts as one person, since it may be."""
    persons = table["corpus"] + "/unknown"
    for kind, prefix in (("group", "/group "), ("speaker", "/")):
        numbers = ids[f"{kind}_id"]
        named = table.loc[numbers != NONE, ["corpus", kind]].groupby(numbers).head(1)
        names = (named["corpus"] + prefix + named[kind]).set_axis(numbers[named.index])
        names = names.mask(names.duplicated() | names.str.endswith("/unknown"), names + " #" + names.index.astype(str))
        persons = numbers.map(names).where(numbers != NONE, persons)
    return persons.astype(str)


def shares(table: pd.DataFrame, train: np.ndarray, test: np.ndarray, kind: str) -> np.ndarray:
    """For each test row, whether a training row has its recording, speaker, group or sentence."""
    ids = table[f"{kind}_id"].to_numpy()
    in_training = np.zeros(ids.max() + 2, bool)
    in_training[ids[train]] = True
    in_training[NONE] = False
    return in_training[ids[test]]
