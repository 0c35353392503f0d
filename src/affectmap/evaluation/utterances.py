"""Utterances as one table, which is what splits and scores work on."""

from collections.abc import Iterable
from dataclasses import fields

import pandas as pd

from affectmap.corpora.corpus import Corpus, Utterance
from affectmap.evaluation.tables import RATINGS
from affectmap.scale import DIMENSIONS


def utterance_table(corpora: Iterable[Corpus]) -> pd.DataFrame:
    """`corpus` and the fields of each utterance, with its id as `utterance` and its ratings as `rated_valence` etc."""
    rows = [vars(utterance) | {"corpus": corpus.name} for corpus in corpora for utterance in corpus.utterances]
    table = pd.DataFrame(rows, columns=["corpus", *(field.name for field in fields(Utterance))])
    table = table.astype(dict.fromkeys((*DIMENSIONS, "end"), float) | {"channel": "Int64"})
    return table.rename(columns=dict(zip(DIMENSIONS, RATINGS, strict=True)) | {"id": "utterance"})
