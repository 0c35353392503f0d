"""Freeing what no experiment uses from a work folder's store."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from affectmap.errors import AffectmapError
from affectmap.files import try_lock
from affectmap.jobs.runner import STORE, USES
from affectmap.recipes.begin import LOCK

# In an scp file, a list of used jobs, or the target of a log's link.
MENTION = re.compile(r"store/([^/\s]+-[0-9a-f]{12}/run-[0-9a-f]+)/(?:log/\S*\.(\d+)\.log|(\d+))")
BATCH = re.compile(r"[^/]+-[0-9a-f]{12}/run-[0-9a-f]+")


class Freed(NamedTuple):
    folder: Path
    size: int


def _files_below(folder: Path) -> Iterator[Path]:
    return (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)


def _used_jobs(work: Path) -> dict[str, set[int]]:
    """For each batch of jobs, the numbers of those that something in data/ or exp/ needs."""
    used: dict[str, set[int]] = {}
    for folder in (*work.glob("data/*/"), *work.glob("exp/*/")):
        for path in _files_below(folder):
            if ".backup" in path.parts:
                continue
            if path.suffix == ".log" and path.is_symlink():
                text = str(path.readlink())
            elif (path.suffix == ".scp" or path.name.startswith(USES)) and path.is_file():
                text = path.read_text(errors="replace")
            else:
                continue
            for batch, log, job in set(MENTION.findall(text)):
                used.setdefault(batch, set()).add(int(log or job))
    return used


def _unused(work: Path) -> Iterator[Path]:
    store, used = work / STORE, _used_jobs(work)
    for batch in sorted(store.glob("*/run-*/")):
        if (name := str(batch.relative_to(store))) in used:
            jobs = (job for job in sorted(batch.iterdir()) if re.fullmatch(r"\d+(\.\d+)?", job.name))
            yield from (job for job in jobs if int(job.name.partition(".")[0]) not in used[name])
        elif BATCH.fullmatch(name):
            yield batch


def clean_store(work: Path, *, dry_run: bool) -> list[Freed]:
    if not (work / STORE).is_dir():
        raise AffectmapError(f"{work} has no {STORE}/. Name the folder that run.sh had as --work.")
    with ExitStack() as stack:
        for path in (*work.glob(f"exp/*/{LOCK}"), *work.glob(f"{STORE}/*/.lock")):
            if not try_lock(stack.enter_context(path.open("a")), path):
                raise AffectmapError(f"a run is using {work}: it holds {path}. Clean when it has ended.")
        freed = [Freed(each, sum(path.lstat().st_size for path in _files_below(each))) for each in _unused(work)]
        for folder, _ in () if dry_run else freed:
            shutil.rmtree(folder)
    return freed
