"""Scoring live audio."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from affectmap.audio.decode import as_block
from affectmap.audio.source import Sound, UnusableAudio
from affectmap.errors import AffectmapError
from affectmap.parallel import one_blas_thread
from affectmap.prediction.batch import Analysis, analysed
from affectmap.prediction.results.layout import Layout
from affectmap.prediction.rows import Outcome, as_table, outcome_of
from affectmap.prediction.timeline import Cut, Cutter, Timeline, cut_all

if TYPE_CHECKING:
    import pandas as pd


class Stream:
    """Made by `Model.stream`. Its rows equal those of the same audio in a long file, however it was chunked."""

    def __init__(
        self, score: Analysis[Mapping[str, Any]], layout: Layout, sample_rate: float, timeline: Timeline
    ) -> None:
        self._score, self._layout, self._sample_rate = score, layout, sample_rate
        self._no_rows: pd.DataFrame | None = None
        self._timeline = timeline
        self._cutter: Cutter | None = None
        self._source = layout.inputs[0]
        self._channels: int | None = None
        self._finished = False

    def push(self, samples: np.ndarray) -> "pd.DataFrame":
        """Take the next chunk, and return the rows that it completes: often none."""
        if self._finished:
            raise AffectmapError("this stream is finished. Make a new one with model.stream().")
        if not np.size(samples):
            return self._table([])
        block = as_block(samples, self._sample_rate, channels=self._channels)
        self._channels = self._channels or block.shape[1]
        if block.shape[1] != self._channels:
            raise AffectmapError(f"this chunk has {block.shape[1]} channel(s), and the first had {self._channels}.")
        self._cutter = self._cutter or self._timeline.cutter(self._sample_rate, self._channels, self._source.channel)
        return self._table(self._outcomes(self._cutter.push(block)))

    def finish(self) -> "pd.DataFrame":
        """Return the rows of the audio that is left."""
        pieces = [] if self._finished or self._cutter is None else self._cutter.finish()
        self._finished = True
        return self._table(self._outcomes(pieces))

    def follow(self, sound: Sound) -> Iterator[Outcome]:
        """Score a decoder's blocks to their end, or to their fault."""
        try:
            cutter = self._timeline.cutter(self._sample_rate, sound.channels, self._source.channel)
            yield from self._outcomes(cut_all(cutter, sound.blocks))
        except UnusableAudio as fault:
            yield outcome_of(analysed(self._score, self._source, 0, fault))

    def _outcomes(self, pieces: Iterable[Cut]) -> Iterator[Outcome]:
        rest = iter(pieces)
        while True:
            with one_blas_thread():  # cutting runs the detector, so it belongs inside
                if (piece := next(rest, None)) is None:
                    return
                result = analysed(self._score, self._source, 0, piece)
            yield outcome_of(result)

    def _table(self, outcomes: Iterable[Outcome]) -> "pd.DataFrame":
        if listed := [self._layout.row(0, outcome) for outcome in outcomes]:
            return as_table(listed, self._layout.columns)
        if self._no_rows is None:  # most chunks complete no row, and typing an empty table takes a millisecond
            self._no_rows = as_table([], self._layout.columns)
        return self._no_rows.copy(deep=False)
