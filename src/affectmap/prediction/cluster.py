"""Scoring an archive through the job runner, so that a scheduler can spread it over many machines."""

import contextlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from affectmap.files import digest, file_state, read_json, write_json
from affectmap.jobs.runner import Item, Jobs, Step, in_jobs_of
from affectmap.jobs.worker import read_results
from affectmap.prediction.inputs import Input
from affectmap.prediction.model import Model, reopen
from affectmap.prediction.resuming import by_input, has_error, key_of, settings_of
from affectmap.prediction.rows import Outcome
from affectmap.prediction.timeline import Timeline

RECORDINGS_IN_A_JOB = 2000
FIELDS = ("file", "is_pipe", "start", "end", "channel")


def score_job(conf: Path, job: Path) -> Iterator[tuple[str, list[list[Outcome]]]]:
    settings, listed = read_json(conf / "settings.json"), read_results(job / "inputs")
    model, timeline = reopen(*settings["model"]), Timeline(**settings["timeline"])
    inputs = [Input(**dict(zip(FIELDS, fields, strict=True))) for own in listed.values() for fields in own]
    with contextlib.chdir(settings["folder"]):  # where the user's relative paths and pipes start
        outcomes = by_input(model.outcomes(inputs, timeline, jobs=1))
        for key, own in listed.items():
            yield key, list(islice(outcomes, len(own)))


def score_in_jobs(model: Model, timeline: Timeline, jobs: Jobs, inputs: Sequence[Input]) -> list[list[Outcome]]:
    """The outcomes of each input. A recording stays in one job with all of its turns, so that it is read once."""
    settings = {"model": model.identity, "timeline": asdict(timeline), "folder": str(Path.cwd())}
    step = Step(
        "predict",
        score_job,
        settings_of(model, timeline),
        write_conf=lambda conf: write_json(conf / "settings.json", settings),
        split=in_jobs_of(RECORDINGS_IN_A_JOB),
    )
    positions = defaultdict(list)
    for position, each in enumerate(inputs):
        if not each.fault:
            positions[each.recording].append(position)
    items = []
    for recording, own in positions.items():
        fields = [[getattr(inputs[position], name) for name in FIELDS] for position in own]
        size = (file_state(recording.location) or (0,))[0]
        fingerprint = digest([key_of(inputs[position], "") for position in own])
        items.append(Item(digest(recording), fingerprint, {"inputs": json.dumps(fields)}, size + 1))
    found = jobs.map(step, items, retry=lambda own: any(map(has_error, own)))
    outcomes = {
        position: each
        for own, lists in zip(positions.values(), found, strict=True)
        for position, each in zip(own, lists, strict=True)
    }
    spoilt = by_input(model.outcomes([each for each in inputs if each.fault], timeline, jobs=1))
    return [next(spoilt) if each.fault else outcomes[position] for position, each in enumerate(inputs)]
