"""One embedding for each of a user's recordings, computed in this process."""

from collections.abc import Iterator, Sequence

import numpy as np

from affectmap.audio.condition import condition
from affectmap.audio.cutting import Piece
from affectmap.audio.source import UnusableAudio
from affectmap.corpora.corpus import Utterance
from affectmap.extractors.protocol import Extractor
from affectmap.prediction.batch import Analysis, analyse_all

Vectors = Iterator[np.ndarray | UnusableAudio]


def embedding_analysis(extractor: Extractor, precision: str) -> Analysis[np.ndarray]:
    embed = extractor.load(precision)

    def analysis(piece: Piece, utterance: Utterance) -> np.ndarray:
        return embed(condition(piece, normalise=extractor.normalise, channel=utterance.channel).samples)

    return analysis


def embed_natively(utterances: Sequence[Utterance], extractor: Extractor, precision: str, jobs: int | None) -> Vectors:
    return (result.value for result in analyse_all(embedding_analysis(extractor, precision), utterances, None, jobs))
