"""A batch that goes on after an interruption, and skips what is done and unchanged."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from affectmap.corpora.reading import fingerprint
from affectmap.errors import say
from affectmap.files import digest, locked, source_digest
from affectmap.prediction.inputs import Input
from affectmap.prediction.journal import Journal
from affectmap.prediction.model import Model
from affectmap.prediction.rows import Outcome
from affectmap.prediction.timeline import Timeline

Outcomes = Iterator[tuple[int, Outcome]]  # each with its input's position
SHAPING_CODE = ("audio", "extractors", "kaldi", "regression", "prediction")


def settings_of(model: Model, timeline: Timeline) -> str:
    """A fingerprint of all but the audio that an outcome depends on. Speakers, text and origins are added later."""
    return digest(model.version, model.precision, asdict(timeline), source_digest(*SHAPING_CODE))


def key_of(source: Input, settings: str) -> str:
    folder = "" if source.file.startswith("/") and not source.is_pipe else os.getcwd()  # noqa: PTH109
    return digest(settings, folder, fingerprint(source), source.fault and [source.fault.status, str(source.fault)])


def by_input(outcomes: Outcomes) -> Iterator[list[Outcome]]:
    return ([outcome for _, outcome in own] for _, own in groupby(outcomes, itemgetter(0)))


def has_error(outcomes: Iterable[Outcome]) -> bool:
    return any(outcome["status"] == "error" for outcome in outcomes)


@contextmanager
def resumed(
    work: Path, inputs: Sequence[Input], settings: str, score: Callable[[Sequence[Input]], Iterable[list[Outcome]]]
) -> Iterator[Outcomes]:
    """Score what `work` does not hold yet, then yield everything's outcomes.

    An error is always tried again, since its cause may have been a full disk or a share that was not mounted.
    """
    with locked(work / "lock", "it writes the same output"), Journal(work / "journal") as journal:
        keys = [key_of(source, settings) for source in inputs]
        distinct = dict(zip(keys, inputs, strict=True))
        missing = [key for key in distinct if (known := journal.get(key)) is None or has_error(known)]
        if done := len(distinct) - len(missing):
            say(f"affectmap: {done:,} already done, {len(missing):,} to do")
        if missing:
            for key, outcomes in zip(missing, score([distinct[key] for key in missing]), strict=True):
                journal.add(key, outcomes)
        yield ((position, outcome) for position, key in enumerate(keys) for outcome in journal.get(key))
        journal.close_keeping(distinct)
