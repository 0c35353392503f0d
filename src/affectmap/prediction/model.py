"""The model that `affectmap.load` returns."""

import heapq
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import lru_cache, partial
from math import isnan
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from affectmap import __version__
from affectmap.audio.condition import condition
from affectmap.audio.cutting import Piece
from affectmap.audio.listening import Channels
from affectmap.audio.source import as_rate
from affectmap.corpora.corpus import Utterance
from affectmap.errors import AffectmapError, say
from affectmap.files import digest_of_files
from affectmap.prediction.batch import Result, analyse_all, analysed
from affectmap.prediction.inputs import Audio, Input, PathLike, list_inputs
from affectmap.prediction.results.layout import OWN_MEAN, Layout, Origin
from affectmap.prediction.rows import EMBEDDING, Outcome, as_table, outcome_of
from affectmap.prediction.stream import Stream
from affectmap.prediction.timeline import Timeline, timeline_of
from affectmap.regression.model_folder import BUNDLED, ModelFolder
from affectmap.regression.stored import ARRAYS, DESCRIPTION
from affectmap.scale import DIMENSIONS, HIGHEST, LOWEST

if TYPE_CHECKING:
    import pandas as pd


def inputs_of(
    audio: Audio | Iterable[Audio],
    sample_rate: float | None = None,
    channel: int | None = None,
    turns: Any = None,
    tiers: str | Sequence[str] = (),
) -> list[Input]:
    inputs = list_inputs(audio, sample_rate, channel)
    if turns is None:
        if tiers:
            raise AffectmapError("tiers are chosen from a file of turns, and none is given.")
        return inputs
    from affectmap.prediction.turns.pairing import with_turns

    return with_turns(inputs, turns, [tiers] if isinstance(tiers, str) else tiers)


class Model:
    """Places speech in emotional space. Each score runs from 1 to 5.

    One model may serve several threads. It pickles as a reference to its folder, so process pools can take it.
    """

    def __init__(self, stored: ModelFolder, precision: str | None = None, name: str = "") -> None:
        self.stored, self.precision = stored, precision or stored.extractor.default_precision
        self._folder = stored.extractor.folder.parent
        self.name = name or str(self._folder)
        self.version = f"{__version__}+{digest_of_files(self._folder / each for each in (DESCRIPTION, ARRAYS))[:8]}"
        self._embed = stored.extractor.load(self.precision)
        self._origin: Origin = None

    @property
    def identity(self) -> tuple[str, str, str, str]:
        """What `reopen` needs, in any process."""
        return self.name, self.name if self.name in BUNDLED else str(self._folder), self.precision, self.version

    def __reduce__(self) -> tuple[Any, ...]:
        return reopen, self.identity, {"_origin": self._origin}

    def __copy__(self) -> "Model":
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    @property
    def columns(self) -> list[str]:
        return self.layout([]).columns

    def predict(
        self,
        audio: Audio | Iterable[Audio],
        sample_rate: float | None = None,
        *,
        window: float | None = None,
        hop: float | None = None,
        channel: Channels = None,
        turns: "PathLike | pd.DataFrame | Iterable[Sequence[Any]] | None" = None,
        tiers: str | Sequence[str] = (),
        summary: Literal["speaker", "file"] | None = None,
        embeddings: bool = False,
        jobs: int | None = None,
    ) -> "pd.DataFrame":
        """Score a path, a file's bytes, a file object, an array of samples at `sample_rate`, or a list of those.

        A path is a file, a folder, a manifest or a Kaldi data directory. Audio of up to 30 s gets one row, and
        longer audio, or a call with a speaker on each channel, a row for each utterance. Giving `window` or `hop`
        (seconds) cuts all audio into windows. `channel` is a number (1 is the left) or "all".

        `turns` gives a row for each turn: a file or a folder of them, a DataFrame, or (start, end, speaker) tuples.
        `tiers` chooses from a TextGrid or an ELAN file. `summary` gives a row for each "speaker" or "file" instead.
        `embeddings` adds a column with the vector that each row's scores came from.

        Audio that cannot be scored gets a row with its `status` and `reason`, not an exception.
        """
        if summary and embeddings:
            raise AffectmapError("a summary has no embeddings. Ask for one of them at a time.")
        timeline, channel = timeline_of(window, hop, channel)
        inputs = inputs_of(audio, sample_rate, channel, turns, tiers)
        layout = self.layout(inputs, timeline, summary)
        rows = layout.rows(self.outcomes(inputs, timeline, jobs, embeddings=embeddings))
        return as_table(layout.summarised(rows), layout.final_columns + [EMBEDDING] * embeddings)

    def stream(
        self, sample_rate: float, *, window: float | None = None, hop: float | None = None, channel: Channels = None
    ) -> Stream:
        """An object that takes live audio in chunks, and scores each utterance or window as it completes."""
        if self._origin == OWN_MEAN:
            raise AffectmapError("a speaker's own mean is not known until a stream ends. Give neutral speech instead.")
        timeline, channel = timeline_of(window, hop, channel)
        return Stream(self.score, self.layout([Input("-", channel=channel)], timeline), as_rate(sample_rate), timeline)

    def relative_to(
        self, neutral: Audio | Iterable[Audio], sample_rate: float | None = None, *, channel: int | None = None
    ) -> "Model":
        """A model that also reports each score minus an origin.

        That is the mean over `neutral`, one speaker's own neutral speech, or with "speaker" each speaker's own mean.
        """
        relative = copy(self)
        if isinstance(neutral, str) and neutral == OWN_MEAN:
            if not os.path.exists(neutral):  # noqa: PTH110
                relative._origin = OWN_MEAN
                return relative
            say(f"affectmap: the origin is the speech in ./{neutral}. For each speaker's own mean, run elsewhere.")
        inputs, scored = list_inputs(neutral, sample_rate, channel), []
        for position, outcome in self.outcomes(inputs, Timeline()):
            if outcome["status"] == "error":
                raise AffectmapError(f"the origin's {inputs[position].file}: {outcome['reason']}.")
            scored += [outcome] * (outcome["status"] == "ok")
        if not scored:
            raise AffectmapError("the origin holds no speech. Give a recording of the speaker at rest.")
        relative._origin = {
            name: float(np.mean([each[name] for each in scored])) for name in DIMENSIONS if name in scored[0]
        }
        return relative

    def layout(self, inputs: Sequence[Input], timeline: Timeline | None = None, summary: str | None = None) -> Layout:
        model = {"model": self.name, "model_version": self.version}
        return Layout(inputs, model, self._origin, summary, channels_apart=bool(timeline and timeline.every_channel))

    def outcomes(
        self, inputs: Sequence[Input], timeline: Timeline, jobs: int | None = None, *, embeddings: bool = False
    ) -> Iterator[tuple[int, Outcome]]:
        """One or more for each input, in order, each with its input's position."""
        score = partial(self.score, with_embedding=embeddings)
        sound = [position for position, each in enumerate(inputs) if not each.fault]
        results = analyse_all(score, [inputs[position] for position in sound], timeline, jobs)
        scored = (result._replace(position=sound[result.position]) for result in results)
        spoilt = (analysed(score, each, position, each.fault) for position, each in enumerate(inputs) if each.fault)
        merged: Iterable[Result[Mapping[str, Any]]] = heapq.merge(scored, spoilt, key=attrgetter("position"))
        return ((result.position, outcome_of(result)) for result in merged)

    def score(self, piece: Piece, utterance: Utterance, *, with_embedding: bool = False) -> Mapping[str, Any]:
        regressors = self.stored.regressors
        speech = condition(piece, normalise=self.stored.extractor.normalise)
        embedding, quality = self._embed(speech.samples)[None], np.array([speech.quality])
        scores, half_widths = regressors.predict(embedding)[0], regressors.half_widths(embedding, quality)[0]
        values = {"speech_seconds": speech.seconds}
        for name, score, half_width in zip(DIMENSIONS, scores.tolist(), half_widths.tolist(), strict=True):
            values |= {
                name: score,
                f"{name}_low": max(score - half_width, LOWEST),
                f"{name}_high": min(score + half_width, HIGHEST),
            }
        known: dict[str, Any] = {name: value for name, value in values.items() if not isnan(value)}
        known |= {EMBEDDING: embedding[0]} if with_embedding else {}
        return known | {"unfamiliar": bool(regressors.is_unfamiliar(embedding, quality)[0])}


def load(model: PathLike = "tuned", *, precision: str | None = None) -> Model:
    """Open `tuned`, `whisper`, or the folder of a model that a recipe saved. Loading never runs the folder's code.

    `precision` is "fast", with 8-bit arithmetic, or "fp32". The bundled models default to fast, and a folder to fp32.
    """
    stored = ModelFolder.open(model if isinstance(model, str) else Path(model))
    if stored.synthetic:
        say(f"affectmap: {model} was trained on synthetic speech, so its scores say nothing about real voices.")
    is_namesake = not isinstance(model, str) and os.fspath(model) in BUNDLED
    return Model(stored, precision, f"./{model}" if is_namesake else os.fspath(model))


@lru_cache(maxsize=2)
def _opened_once(name: str, place: str, precision: str, version: str) -> Model:
    model = Model(ModelFolder.open(place), precision, name)
    if model.version != version:
        raise AffectmapError(f"the model '{name}' was version {version}, and is now {model.version}. Load it again.")
    return model


def reopen(name: str, place: str, precision: str, version: str) -> Model:
    """A pool sends the model with every task, so each process keeps the one that it has opened."""
    return copy(_opened_once(name, place, precision, version))
