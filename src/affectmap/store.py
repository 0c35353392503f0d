"""Telling from a path in an scp file which stored job wrote it, and from what.

A job's folder is store/<step>-<settings>/run-<time>/<job>/. The path alone carries the link, so it survives
Kaldi's own tools, which copy and cut the scp files but nothing beside them.
"""

import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from affectmap.files import read_json

JOB_FOLDER = r"store/([^/]+-[0-9a-f]{12})/run-[0-9a-f]+/[^/]+"
_IN_A_JOB = re.compile(rf"(?:^|/)({JOB_FOLDER}/[^/]+)$")


class Stored(NamedTuple):
    conf: Path  # the settings that the job ran with
    fingerprint: str  # of its input
    value: Any


def place_in_store(location: str) -> str | None:
    """The end of a location from 'store/' on, which moving the work folder does not change."""
    return match[1] if (match := _IN_A_JOB.search(location)) else None


def step_of(location: str) -> str | None:
    """The name of the step's folder, which stands for its program and settings."""
    return match[2] if (match := _IN_A_JOB.search(location)) else None


def lists_only_stored(scp: Path) -> bool:
    """Whether a table only points into a store, so that nothing is lost with it."""
    lines = scp.read_text(errors="replace").split("\n") if scp.suffix == ".scp" and scp.is_file() else ["?"]
    return all(place_in_store(line.strip()) for line in lines if line.strip())


@cache
def _results_of(job: str) -> dict[str, Stored]:
    path, found = Path(job, "checked.json"), {}
    conf = path.parent.parent / "conf"
    for _, fingerprint, value in read_json(path)["results"] if path.is_file() else ():
        location = value.get("wav") if isinstance(value, dict) else value[0] if isinstance(value, list) else value
        if isinstance(location, str):
            found[location.rpartition("/")[2]] = Stored(conf, fingerprint, value)
    return found


def look_up(location: str) -> Stored | None:
    """None for what no job wrote, or if its store has been deleted."""
    job, _, name = location.rpartition("/")
    return _results_of(job).get(name) if place_in_store(location) else None
