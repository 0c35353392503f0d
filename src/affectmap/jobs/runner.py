"""The one module that runs jobs: it splits, launches, checks what came back, and keeps it.

A result is stored under the step's settings, its key and its input's fingerprint. So a rerun does only
what is missing, whatever --nj is, and experiments in one work folder share their results.
Jobs see only relative, generated names, because launchers substitute JOB and expand $ in their arguments.
"""

import contextlib
import os
import shlex
import shutil
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from affectmap.errors import AffectmapError, say
from affectmap.files import checksum, code_digest, digest, locked, write_json, write_text
from affectmap.jobs import results
from affectmap.jobs.launcher import failure, launch
from affectmap.jobs.progress import watching
from affectmap.jobs.worker import OUTPUT, read_lines, read_results
from affectmap.kaldi.binaries import cuda_kaldi, find_kaldi, installed_kaldi
from affectmap.places import RECIPE_TREE

STORE = Path("store")
JOB_SCRIPTS = RECIPE_TREE / "steps" / "job"
EARLIER_STAGE = "AFFECTMAP_EARLIER_STAGE"
USES = ".uses-"  # the start of the name of a list of the jobs that one command used
# glibc hands large blocks back to the system at once, and faulting them in again can take a quarter of a job's time.
KEEP_FREED_MEMORY = "MALLOC_MMAP_THRESHOLD_=268435456 MALLOC_TRIM_THRESHOLD_=536870912"


JobFunction = Callable[[Path, Path], Iterator[tuple[str, Any]]]  # see jobs/worker.py


def earlier_stage() -> str:
    """The stage's number, while run.sh goes over one before --stage. It may then use stored results only."""
    return os.environ.get(EARLIER_STAGE, "")


class Item(NamedTuple):
    """One unit of work. `lines` maps the name of each input table to this key's entry in it."""

    key: str
    fingerprint: str
    lines: Mapping[str, str]
    cost: float = 1.0


def split_evenly(items: Sequence[Item], count: int) -> list[Sequence[Item]]:
    """At most `count` runs of neighbouring items, of about equal cost."""
    totals = list(accumulate(item.cost for item in items))
    parts = defaultdict(list)
    for item, total in zip(items, totals, strict=True):
        parts[min(int((total - item.cost / 2) * count / (totals[-1] or 1)), count - 1)].append(item)
    return list(parts.values())


def in_jobs_of(most: int) -> Callable[[Sequence[Item], int], list[Sequence[Item]]]:
    """A split into whole rounds of jobs of about `most` items at the most, so that an interruption loses little."""
    return lambda items, count: split_evenly(items, count * -(-len(items) // (count * most)))


@dataclass
class Step:
    """A program to run on each job's folder: a script in steps/job/, or a Python function."""

    name: str
    program: str | JobFunction
    settings: Any = None  # everything but the items that the results depend on
    write_conf: Callable[[Path], object] = lambda folder: None
    write_job: Callable[[Path, Sequence[Item]], object] = lambda folder, items: None
    split: Callable[[Sequence[Item], int], list[Sequence[Item]]] = split_evenly
    collect: results.Collect | None = None  # by default, the job's out.scp is read
    memory_gb: int = 2
    threads: int = 1
    gpu: bool = False
    code: Sequence[str] = ()  # the library's modules and packages that shape the results, besides the function's own
    advice: str = ""  # what to do about a failed job
    folder: Path = field(init=False)

    def __post_init__(self) -> None:
        if isinstance(self.program, str):
            program = checksum(JOB_SCRIPTS / self.program)
        else:
            program = code_digest(self.program.__module__, *self.code)
        self.folder = STORE / f"{self.name}-{digest(program, self.settings)[:12]}"

    @property
    def uses_kaldi(self) -> bool:
        return isinstance(self.program, str)

    @property
    def command(self) -> list[str]:
        if isinstance(self.program, str):
            return ["bash", str(JOB_SCRIPTS / self.program)]
        function = f"{self.program.__module__}:{self.program.__name__}"
        return [sys.executable, "-P", "-m", "affectmap.jobs.worker", function]

    def values_in(self, job: Path) -> Mapping[str, Any]:
        if self.collect:
            return self.collect(job)
        return (read_lines if self.uses_kaldi else read_results)(job / OUTPUT) if (job / OUTPUT).exists() else {}


class NotComputed(AffectmapError):
    """Results were asked for where they may not be computed."""

    def __init__(self, name: str) -> None:
        advice = f" Run stage {stage} first: --stage {stage}." if (stage := earlier_stage()) else ""
        super().__init__(f"the results of '{name}' are missing or out of date.{advice}")
        self.name = name


@dataclass
class Jobs:
    work: Path
    launcher: Sequence[str] = ("local",)
    count: int = 1
    log_links: Path | None = None  # a folder that gets a link to the log of every job whose results were used
    label: str = "jobs"  # names this command's list of the jobs that it used, which 'affectmap clean' spares
    _used: set[Path] = field(default_factory=set, init=False)

    def map(
        self, step: Step, items: Sequence[Item], *, run: bool = True, retry: Callable[[Any], bool] | None = None
    ) -> list[Any]:
        """The step's result for each item. Paths in results are relative to the work folder.

        Without `run`, only stored results are used. `retry` picks stored results to compute again.
        """
        run = run and not earlier_stage()
        self.work.mkdir(parents=True, exist_ok=True)
        with contextlib.chdir(self.work):
            known, retry = results.accepted(step.folder), retry if run else None
            if _missing(items, known, retry) and (run or results.unchecked(step.folder)):
                with locked(step.folder / ".lock", step.name):
                    known = results.adopt(step.folder, step.values_in)
                    if run and (missing := _missing(items, known, retry)):
                        self._run(step, missing, len(items))
                        known = results.accepted(step.folder)
            try:
                found = [known[item.key, item.fingerprint] for item in items]
            except KeyError:
                changed = AffectmapError(f"{step.folder.absolute()} changed while its jobs ran. Run the command again.")
                raise changed if run else NotComputed(step.name) from None
            self._note_use(step, {result.job for result in found})
            return [result.value for result in found]

    def _run(self, step: Step, items: Sequence[Item], total: int) -> None:
        parts = [part for group in _without_repeated_keys(items) for part in step.split(group, self.count)]
        batch = _write_batch(step, parts)
        reused = f", {total - len(items)} already done" if total > len(items) else ""
        say(f"  {step.name}: {len(items)} to do in {len(parts)} job(s){reused}")
        arguments = [f"JOB=1:{len(parts)}", str(_log(step, batch, "JOB")), "bash", f"{batch}/job.sh", "JOB"]
        place = batch.absolute()

        def newest_outputs() -> list[Path]:
            return [copies[-1] / OUTPUT for copies in results.copies_by_number(place).values()]

        with watching(step.name, newest_outputs, len(items)):
            try:
                launch(self.launcher, [*self._resources(step), *arguments])
                copies = results.copies_by_number(batch)
                for number in range(1, len(parts) + 1):
                    _accept_one(step, copies.get(number, []), _log(step, batch, number))
            except AffectmapError as error:
                raise AffectmapError(f"{error}\n{step.advice}".rstrip()) from None

    def _resources(self, step: Step) -> list[str]:
        wanted: dict[str, object] = {"--num-threads": step.threads, "--max-jobs-run": self.count}
        # The default is a ceiling for schedulers, far above what such jobs take, and would leave a laptop's cores idle.
        if self.launcher[0] != "local" or step.memory_gb > Step.memory_gb:
            wanted["--mem"] = f"{step.memory_gb}G"
        if step.gpu:
            wanted["--gpu"] = 1
        # What the user put in --cmd wins.
        return [str(word) for option in wanted.items() if option[0] not in self.launcher for word in option]

    def _note_use(self, step: Step, jobs: set[Path]) -> None:
        if not self.log_links or jobs <= self._used:
            return
        self._used |= jobs
        write_text(self.log_links / f"{USES}{self.label}", "".join(f"{job}\n" for job in sorted(self._used)))
        for link in self.log_links.glob(f"{step.name}.*.log"):
            if link.is_symlink() and STORE.name in link.readlink().parts:
                link.unlink(missing_ok=True)
        for number, job in enumerate(sorted(job for job in self._used if job.parts[1].startswith(f"{step.name}-")), 1):
            log = _log(step, job.parent, results.number_of(job)).absolute()
            with contextlib.suppress(FileExistsError):  # a user's own log keeps its name
                (self.log_links / f"{step.name}.{number}.log").symlink_to(log)


def _missing(items: Sequence[Item], known: results.Results, retry: Callable[[Any], bool] | None) -> list[Item]:
    unique = {(item.key, item.fingerprint): item for item in items}
    return [item for key, item in unique.items() if key not in known or (retry and retry(known[key].value))]


def _write_batch(step: Step, parts: Sequence[Sequence[Item]]) -> Path:
    # Python jobs get it too, since a wav.scp pipe may call it.
    kaldi = ((step.gpu and cuda_kaldi()) or find_kaldi()) if step.uses_kaldi else installed_kaldi()
    path = f'PATH={shlex.quote(kaldi)}:"$PATH"' if kaldi else "PATH"
    batch = step.folder / f"run-{time.time_ns():x}"  # sorted by age
    (conf := batch / "conf").mkdir(parents=True)
    step.write_conf(conf)
    for number, part in enumerate(parts, 1):
        inputs = results.inputs_of(batch, number)
        write_json(inputs / results.ITEMS, {item.key: item.fingerprint for item in part}, indent=None)
        for table in part[0].lines:
            write_text(inputs / table, "".join(f"{item.key} {item.lines[table]}\n" for item in part))
        step.write_job(inputs, part)
    write_text(
        batch / "job.sh",
        f"set -e\nexport {path}\n"
        f"export OMP_NUM_THREADS={step.threads} OPENBLAS_NUM_THREADS={step.threads}\n"
        f"export {KEEP_FREED_MEMORY}\n"
        + results.RUN_IN_OWN_FOLDER.format(batch=batch, command=shlex.join([*step.command, str(conf)])),
    )
    return batch


def _accept_one(step: Step, copies: Sequence[Path], log: Path) -> None:
    """Accept the newest finished copy of a job, whose log this is, and delete the others."""
    if not (finished := [job for job in copies if (job / results.DONE).exists()]):
        raise failure(log, f"a job of '{step.name}' ended without finishing")
    if lost := results.accept(finished[-1], step.values_in):
        raise failure(log, f"'{step.name}' gave no result for {len(lost)}, such as {lost[0]}")
    for job in set(copies) - {finished[-1]}:
        shutil.rmtree(job, ignore_errors=True)


def _log(step: Step, batch: Path, number: int | str) -> Path:
    return batch / "log" / f"{step.name}.{number}.log"


def _without_repeated_keys(items: Sequence[Item]) -> list[list[Item]]:
    """Two corpora may use one id, and a Kaldi table may not."""
    seen: Counter[str] = Counter()
    groups = defaultdict(list)
    for item in items:
        groups[seen[item.key]].append(item)
        seen[item.key] += 1
    return list(groups.values())
