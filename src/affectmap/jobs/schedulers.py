"""Running a job array through Slurm or Grid Engine."""

import os
import re
import shlex
import subprocess
import time
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from affectmap.errors import AffectmapError, say
from affectmap.files import read_text
from affectmap.jobs.array import KILLED, Array
from affectmap.places import RECIPE_TREE

ATTEMPTS = 3
LONGEST_PAUSE = 3.0


class SiteConfig:
    """A scheduler's conf file, in the syntax of Kaldi's queue.conf."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.command: list[str] = []
        self.defaults: dict[str, str] = {}
        self.rules: dict[tuple[str, str], str] = {}
        for number, line in enumerate(read_text(path).splitlines(), 1):
            match line.partition("#")[0].split(maxsplit=2):
                case []:
                    pass
                case ["command", *words] if words:
                    self.command = shlex.split(" ".join(words))
                case ["default", setting] if "=" in setting:
                    name, _, value = setting.partition("=")
                    self.defaults[name] = value
                case ["option", setting, *flags] if "=" in setting:
                    name, _, value = setting.partition("=")
                    self.rules[name, value] = "".join(flags)
                case _:
                    raise AffectmapError(f"{path}, line {number}: expected 'command', 'option' or 'default'.")
        if not self.command:
            raise AffectmapError(f"{path} has no 'command' line; add one, such as 'command sbatch'.")

    def flags(self, options: dict[str, str]) -> list[str]:
        flags = []
        for name, value in options.items():
            rule = self.rules.get((name, value), self.rules.get((name, "*")))
            if rule is None:
                raise AffectmapError(f"{self.path} has no rule for --{name}; add a line 'option {name}=* FLAGS'.")
            flags += [flag.replace("$0", value) for flag in shlex.split(rule)]
        return flags


def _ask(*command: str) -> subprocess.CompletedProcess[str]:
    # In a session of its own, so that Ctrl-C cannot stop a submission between its acceptance and its answer.
    return subprocess.run(command, capture_output=True, text=True, check=False, start_new_session=True)


class Scheduler(ABC):
    name: str
    task_variable: str
    programs: tuple[str, ...]

    def __init__(self, array: Array) -> None:
        self.array = array
        given = dict(array.options)
        self.site = SiteConfig(Path(given.pop("config", RECIPE_TREE / "conf" / f"{self.name}.conf")))
        options = array.options = self.site.defaults | given
        self.at_once = array.count("max_jobs_run", len(array.tasks))
        self.largest_array = array.count("max_array_size", 1000)
        self.grace_seconds = array.count("grace_seconds", 30)
        ours = ("max_jobs_run", "max_array_size", "grace_seconds")
        self.flags = self.site.flags({name: value for name, value in options.items() if name not in ours})

    @abstractmethod
    def array_flags(self, size: int, output: Path) -> list[str]: ...

    @abstractmethod
    def is_alive(self, job: str) -> bool:
        """False only when the scheduler says so: one that does not answer has not lost the job."""

    @abstractmethod
    def cancel(self, job: str) -> None: ...

    def run(self) -> None:
        tasks = list(self.array.tasks)
        for attempt in range(ATTEMPTS):
            if attempt:
                say(f"  {self.name} lost or killed {len(tasks)} task(s); submitting them again")
            for first in range(0, len(tasks), self.largest_array):
                self._run_once(tasks[first : first + self.largest_array])
            tasks = [task for task in tasks if self.array.status(task) in (None, *KILLED)]
            if not tasks:
                return
        output = self._output(tasks[0])
        last_words = output.read_text(errors="replace").splitlines()[-3:] if output.exists() else []
        for task in tasks:
            with self.array.log(task).open("a") as log:
                print(*last_words, sep="\n", file=log)
                print(f"# {self.name} lost or killed this task {ATTEMPTS} times. Raise --mem or --time.", file=log)

    def _output(self, task: int) -> Path:
        return self.array.script(task).parent / f"{self.name}.out"

    def _run_once(self, tasks: list[int]) -> None:
        scripts = [self.array.write_script(task) for task in tasks]
        dispatcher = scripts[0].with_suffix(".array")
        dispatcher.write_text(
            f"#!/usr/bin/env bash\nscripts=({shlex.join(str(script.absolute()) for script in scripts)})\n"
            f'exec bash "${{scripts[{self.task_variable} - 1]}}"\n'
        )
        flags = [*self.flags, *self.array.scheduler_flags, *self.array_flags(len(tasks), self._output(tasks[0]))]
        # The pool lets the submission finish after Ctrl-C, so that its job can be cancelled.
        with ThreadPoolExecutor(1) as pool:
            submission = pool.submit(self._submit, [*self.site.command, *flags, str(dispatcher)])
            try:
                self._wait(submission.result(), tasks, {script.parent for script in scripts})
            except KeyboardInterrupt:
                self.cancel(submission.result())
                raise

    def _submit(self, command: list[str]) -> str:
        answer = _ask(*command)
        if answer.returncode or not (job := re.search(r"^\d+", answer.stdout, re.MULTILINE)):
            raise AffectmapError(f"{self.name} refused the job: {answer.stderr.strip()}\nCheck {self.site.path}.")
        return job[0]

    def _wait(self, job: str, tasks: list[int], folders: set[Path]) -> None:
        pause, gone_since = 0.1, None
        while tasks:
            time.sleep(pause)
            pause = min(pause * 1.3, LONGEST_PAUSE)
            for folder in folders:
                os.utime(folder)  # changing a folder makes an NFS client drop its cached listing
            tasks = [task for task in tasks if self.array.status(task) is None]
            if gone_since is not None:
                if time.monotonic() - gone_since > self.grace_seconds:
                    return
            elif tasks and pause >= 1 and not self.is_alive(job):
                gone_since = time.monotonic()


class Slurm(Scheduler):
    name = "slurm"
    task_variable = "SLURM_ARRAY_TASK_ID"
    programs = ("sbatch", "squeue", "scancel")

    def array_flags(self, size: int, output: Path) -> list[str]:
        pattern = str(output).replace("%", "%%")
        return ["--parsable", f"--array=1-{size}%{self.at_once}", f"--output={pattern}", "--open-mode=append"]

    def is_alive(self, job: str) -> bool:
        answer = _ask("squeue", "--noheader", "--format=%i", f"--jobs={job}")
        return "Invalid job id" not in answer.stderr if answer.returncode else bool(answer.stdout.strip())

    def cancel(self, job: str) -> None:
        _ask("scancel", job)


class GridEngine(Scheduler):
    name = "sge"
    task_variable = "SGE_TASK_ID"
    programs = ("qsub", "qstat", "qdel")

    def array_flags(self, size: int, output: Path) -> list[str]:
        return ["-terse", "-t", f"1-{size}", "-tc", str(self.at_once), "-cwd", "-j", "y", "-o", str(output)]

    def is_alive(self, job: str) -> bool:
        answer = _ask("qstat", "-j", job)
        if "error reason" in answer.stdout:  # state Eqw, in which it would wait for ever
            self.cancel(job)
        return "do not exist" not in answer.stderr + answer.stdout

    def cancel(self, job: str) -> None:
        _ask("qdel", job)


SCHEDULERS: dict[str, type[Scheduler]] = {scheduler.name: scheduler for scheduler in (Slurm, GridEngine)}
