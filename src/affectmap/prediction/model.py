"""The model that `affectmap.load` returns."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from affectmap.audio.condition import condition
from affectmap.audio.cutting import Piece
from affectmap.audio.decode import as_block
from affectmap.audio.listening import Channels
from affectmap.corpora.corpus import Utterance
from affectmap.errors import AffectmapError, say
from affectmap.prediction.batch import analyse_all, analyse_samples
from affectmap.prediction.inputs import PathLike, list_utterances, with_turns
from affectmap.prediction.rows import COLUMNS, RELATIVE, Row, as_table, row_of
from affectmap.prediction.stream import Stream
from affectmap.prediction.timeline import Timeline, timeline_of
from affectmap.regression.model_folder import ModelFolder
from affectmap.scale import DIMENSIONS, HIGHEST, LOWEST

if TYPE_CHECKING:
    import pandas as pd


def utterances_of(
    paths: PathLike | Iterable[PathLike], channel: int | None = None, turns: PathLike | None = None
) -> list[Utterance]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not all(isinstance(path, str | os.PathLike) for path in listed):
        raise AffectmapError("expected paths, or one array of samples together with sample_rate=.")
    utterances = list_utterances(listed)
    if turns:
        utterances = with_turns(utterances, Path(turns))
    return [replace(utterance, channel=channel) for utterance in utterances] if channel is not None else utterances


class Model:
    """Places speech in emotional space. Each score runs from 1 to 5. One model may serve several threads."""

    def __init__(self, stored: ModelFolder, precision: str = "fp32") -> None:
        self.stored = stored
        self._embed = stored.extractor.load(precision)
        self._origin: Sequence[float] | None = None

    @property
    def columns(self) -> list[str]:
        return COLUMNS + RELATIVE if self._origin else COLUMNS

    def predict(
        self,
        audio: PathLike | Iterable[PathLike] | np.ndarray,
        sample_rate: float | None = None,
        *,
        window: float | None = None,
        hop: float | None = None,
        channel: Channels = None,
        turns: PathLike | None = None,
        jobs: int | None = None,
    ) -> "pd.DataFrame":
        """Score a path, many paths, or an array of samples at `sample_rate`.

        A path is a file, a folder, a manifest or a Kaldi data directory. Audio of up to 30 s gets one row, and
        longer audio, or a call with a speaker on each channel, a row for each utterance. Giving `window` or `hop`
        (seconds) cuts all audio into windows. `channel` is a number (1 is the left) or "all".
        Audio that cannot be scored gets a row with its `status` and `reason`, not an exception.
        """
        timeline, channel = timeline_of(window, hop, channel)
        if sample_rate is None:
            if isinstance(audio, np.ndarray) and audio.dtype.kind in "fiu":
                raise AffectmapError("an array of samples needs its rate, such as sample_rate=16000.")
            return as_table(self.rows(utterances_of(audio, channel, turns), timeline, jobs), self.columns)
        if turns:
            raise AffectmapError("turns= works on files. Cut the array yourself, or save it first.")
        utterance = Utterance("", channel=channel)
        whole = Piece(as_block(np.asarray(audio), sample_rate), sample_rate)
        results = analyse_samples(self.score, utterance, whole, timeline, jobs)
        return as_table((row_of(result, utterance) for result in results), self.columns)

    def stream(
        self, sample_rate: float, *, window: float | None = None, hop: float | None = None, channel: Channels = None
    ) -> Stream:
        """An object that takes live audio in chunks, and scores each utterance or window as it completes."""
        return Stream(self.score, self.columns, sample_rate, *timeline_of(window, hop, channel))

    def relative_to(self, neutral: PathLike | Iterable[PathLike], *, channel: int | None = None) -> "Model":
        """A model that also reports each score minus its mean over `neutral`: one speaker's own neutral speech."""
        rows = list(self.rows(utterances_of(neutral, channel), Timeline()))
        for row in rows:
            if row["status"] == "error":
                raise AffectmapError(f"the origin's {row['file']}: {row['reason']}.")
        if not (scored := [row for row in rows if row["status"] == "ok"]):
            raise AffectmapError(f"the origin {neutral} holds no speech. Give a recording of the speaker at rest.")
        relative = copy(self)
        relative._origin = [float(np.mean([row.get(name, np.nan) for row in scored])) for name in DIMENSIONS]
        return relative

    def rows(self, utterances: Sequence[Utterance], timeline: Timeline, jobs: int | None = None) -> Iterator[Row]:
        results = analyse_all(self.score, utterances, timeline, jobs)
        return (row_of(result, utterances[result.position]) for result in results)

    def score(self, piece: Piece, utterance: Utterance) -> Mapping[str, Any]:
        regressors = self.stored.regressors
        speech = condition(piece, normalise=self.stored.extractor.normalise)
        embedding = self._embed(speech.samples)[None]
        values = {"speech_seconds": speech.seconds}
        for index, score in enumerate(regressors.predict(embedding)[0].tolist()):
            name, half_width = DIMENSIONS[index], float(regressors.half_width[index])
            values |= {
                name: score,
                f"{name}_low": max(score - half_width, LOWEST),
                f"{name}_high": min(score + half_width, HIGHEST),
            }
            if self._origin:
                values[RELATIVE[index]] = score - self._origin[index]
        known = {name: value for name, value in values.items() if not isnan(value)}
        return known | {"unfamiliar": bool(regressors.familiarity.distance(embedding)[0] > 1)}


def load(model: PathLike = "tuned", *, precision: str = "fp32") -> Model:
    """Open `tuned`, `whisper`, or the folder of a model that a recipe saved. Loading never runs the folder's code.

    `precision="fast"` trades a little exactness for speed.
    """
    stored = ModelFolder.open(model if isinstance(model, str) else Path(model))
    if stored.synthetic:
        say(f"affectmap: {model} was trained on synthetic speech, so its scores say nothing about real voices.")
    return Model(stored, precision)
