"""The folders of a step's jobs, and which of their results count.

    store/<step>/run-<time>/inputs/3/   what job 3 is to do, until a result has been accepted
    store/<step>/run-<time>/3/          its first copy; 3.2/ and so on are later ones, as after a requeue

Each copy of a job writes only in a folder that it has made itself. Only the holder of the step's lock accepts one, by
writing checked.json into it, and a result that has been accepted is never displaced by a copy that finishes later.
"""

import os
import shutil
from collections.abc import Callable, Container, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from affectmap.files import file_state, read_json, write_json

ITEMS, DONE, CHECKED = "items.json", "done", "checked.json"

# The end of a batch's job.sh, whose argument is the job's number. Of two that make one folder, mkdir lets one succeed.
RUN_IN_OWN_FOLDER = """\
inputs={batch}/inputs/$1 job={batch}/$1 copy=1
[[ -d $inputs ]] || {{ echo "Another copy of this job has been accepted."; exit; }}
until mkdir "$job" 2>/dev/null; do
  [[ -d $job ]] || mkdir "$job"
  job={batch}/$1.$((++copy))
done
cp -R "$inputs/." "$job"
set -x
{command} "$job"
touch "$job/done"
"""

Collect = Callable[[Path], Mapping[str, Any]]  # a finished job's value for each key


class Result(NamedTuple):
    job: Path
    value: Any


Results = dict[tuple[str, str], Result]  # by key and fingerprint


def inputs_of(batch: Path, number: int) -> Path:
    return batch / "inputs" / str(number)


def number_of(job: Path) -> int:
    return int(job.name.partition(".")[0])


def copies_by_number(batch: Path) -> dict[int, list[Path]]:
    """The copies of each job that has started, oldest first."""
    os.utime(batch)  # changing a folder makes an NFS client drop its cached listing
    copies: dict[int, list[Path]] = {}
    for job in sorted(batch.glob("[0-9]*"), key=lambda job: int(job.suffix[1:] or 1)):
        copies.setdefault(number_of(job), []).append(job)
    return copies


def _finished(folder: Path) -> list[Path]:
    return [done.parent for done in sorted(folder.glob(f"run-*/*/{DONE}"))]


def _accepted_in(job: Path) -> Results:
    if not (job / CHECKED).exists():
        return {}
    checked = read_json(job / CHECKED)
    if any((file_state(f"{job}/{name}") or [None])[0] != size for name, size in checked["sizes"].items()):
        return {}
    return {(key, fingerprint): Result(job, value) for key, fingerprint, value in checked["results"]}


def accepted(folder: Path) -> Results:
    """A step's results. Where one was computed again on purpose, the later batch wins."""
    known: Results = {}
    for job in _finished(folder):
        known |= _accepted_in(job)
    return known


def accept(job: Path, collect: Collect, known: Container[tuple[str, str]] = ()) -> list[str]:
    """Accept those results of a finished copy that are not `known`, and return the keys that its output lacks.

    If it lacks any, nothing is accepted: Kaldi drops utterances with only a warning.
    """
    items = read_json(job / ITEMS)
    if not (new := [item for item in items.items() if item not in known]):
        return []
    values = collect(job)
    if lost := [key for key in items if key not in values]:
        return lost
    files = (path for path in job.iterdir() if path.name != CHECKED and not path.name.startswith("."))
    checked = {
        "sizes": {path.name: path.stat().st_size for path in files},
        "results": [(key, fingerprint, values[key]) for key, fingerprint in new],
    }
    write_json(job / CHECKED, checked, indent=None)
    shutil.rmtree(inputs_of(job.parent, number_of(job)), ignore_errors=True)
    return []


def unchecked(folder: Path) -> list[Path]:
    """Finished copies that nobody has accepted, such as those that outlived the command that started them."""
    return [job for job in _finished(folder) if not (job / CHECKED).exists()]


def adopt(folder: Path, collect: Collect) -> Results:
    """A step's results, after those that only unchecked copies hold have been accepted too."""
    known = accepted(folder)
    for job in unchecked(folder):
        accept(job, collect, known)
        known |= _accepted_in(job)
    return known
