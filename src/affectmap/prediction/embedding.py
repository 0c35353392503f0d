"""One embedding for each of a user's recordings, computed in this process."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import cast

import numpy as np

from affectmap.audio.condition import condition, condition_parts
from affectmap.audio.cutting import Piece
from affectmap.audio.decode import open_sound
from affectmap.audio.source import Span, UnusableAudio
from affectmap.audio.spool import Samples, spooled
from affectmap.corpora.corpus import Utterance
from affectmap.extractors.protocol import Extractor
from affectmap.parallel import in_parallel
from affectmap.prediction.batch import Analysis, analyse_all

Vectors = Iterator[np.ndarray | UnusableAudio]


def embedding_analysis(extractor: Extractor, precision: str) -> Analysis[np.ndarray]:
    embed = extractor.load(precision)

    def analysis(piece: Piece, utterance: Utterance) -> np.ndarray:
        return embed(condition(piece, normalise=extractor.normalise, channel=utterance.channel).samples)

    return analysis


def embed_natively(utterances: Sequence[Utterance], extractor: Extractor, precision: str, jobs: int | None) -> Vectors:
    """In input order. A recording of any length is embedded whole, with all but a part of it waiting on disk."""
    embed = extractor.load(precision)

    def of_samples(raw: Samples, sample_rate: float, channel: int | None) -> np.ndarray:
        speech, _ = condition_parts(raw, sample_rate, extractor.normalise, channel, spooled)
        return embed(cast(np.ndarray, speech) if extractor.reads_in_slices else speech[:])

    def of_recording(position: int) -> np.ndarray | UnusableAudio:
        utterance = utterances[position]
        try:
            with open_sound(utterance.recording) as sound:
                raw = spooled(chain(sound.blocks, [np.zeros((0, sound.channels), np.float32)]))
            return of_samples(raw, sound.sample_rate, utterance.channel)
        except UnusableAudio as fault:
            return fault.with_traceback(None)

    def of_segment(piece: Piece, _: Utterance) -> np.ndarray:
        return of_samples(piece.samples, piece.sample_rate, piece.channel)

    wholes = in_parallel(of_recording, [index for index, each in enumerate(utterances) if each.span == Span()], jobs)
    segments = analyse_all(of_segment, [each for each in utterances if each.span != Span()], None, jobs)
    with closing(wholes):
        for utterance in utterances:
            yield next(wholes) if utterance.span == Span() else next(segments).value
