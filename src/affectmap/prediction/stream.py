"""Scoring live audio."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from affectmap.audio.cutting import Piece
from affectmap.audio.decode import as_block
from affectmap.audio.source import check_format
from affectmap.corpora.corpus import Utterance
from affectmap.errors import AffectmapError
from affectmap.prediction.batch import Analysis, Timeline, analysed, one_blas_thread
from affectmap.prediction.rows import Row, as_table, row_of

if TYPE_CHECKING:
    import pandas as pd


class Stream:
    """Made by `Model.stream`. Its rows equal those of the same audio in a file, however it was chunked."""

    def __init__(
        self,
        score: Analysis[Mapping[str, Any]],
        columns: Sequence[str],
        sample_rate: float,
        timeline: Timeline,
        channel: int | None,
    ) -> None:
        check_format(sample_rate, 1)
        self._score, self._sample_rate = score, sample_rate
        self._columns = columns
        self._no_rows: pd.DataFrame | None = None
        self._windower = timeline.windower(sample_rate)
        self._source = Utterance("-", channel=channel)
        self._channels: int | None = None
        self._finished = False

    def push(self, samples: np.ndarray) -> "pd.DataFrame":
        """Take the next chunk, and return the rows of the windows that it completes: often none."""
        if self._finished:
            raise AffectmapError("this stream is finished. Make a new one with model.stream().")
        if not np.size(samples):
            return self._table([])
        block = as_block(samples, self._sample_rate, channels=self._channels)
        self._channels = self._channels or block.shape[1]
        if block.shape[1] != self._channels:
            raise AffectmapError(f"this chunk has {block.shape[1]} channel(s), and the first had {self._channels}.")
        return self._table(self._rows(self._windower.push(block)))

    def finish(self) -> "pd.DataFrame":
        """Return the row of the last, shorter window, if any audio is left."""
        pieces = [] if self._finished or self._channels is None else self._windower.finish()
        self._finished = True
        return self._table(self._rows(pieces))

    def follow(self, blocks: Iterable[np.ndarray]) -> Iterator[Row]:
        """Score a decoder's blocks to their end."""
        return self._rows(self._windower.cut(blocks))

    def _rows(self, pieces: Iterable[Piece]) -> Iterator[Row]:
        for piece in pieces:
            with one_blas_thread():
                result = analysed(self._score, self._source, 0, piece)
            yield row_of(result, self._source)

    def _table(self, rows: Iterable[Row]) -> "pd.DataFrame":
        if listed := list(rows):
            return as_table(listed, self._columns)
        if self._no_rows is None:  # most chunks complete no window, and typing an empty table takes a millisecond
            self._no_rows = as_table([], self._columns)
        return self._no_rows.copy()
