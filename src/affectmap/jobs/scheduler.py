"""Running a job array through a scheduler that may requeue, lose or refuse tasks, or not answer.

Success shows in the tasks' status files, so the scheduler is seldom asked. Nothing else is final while it still lists
the job, since it may start a task again. Jobs are found by their name, which is known even if a submission's answer
is lost. Each submission holds a ticket, and its tasks do nothing once that has been withdrawn.
"""

import os
import re
import secrets
import shlex
import subprocess
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from affectmap.errors import AffectmapError, say
from affectmap.files import write_text
from affectmap.jobs.array import KILLED, Array
from affectmap.jobs.site import SiteConfig
from affectmap.places import RECIPE_TREE

ATTEMPTS = 3
LONGEST_FILE_PAUSE = 3.0
LEAVING_SECONDS = 1.0  # for a task that has reported to leave the queue by itself
OWN_OPTIONS = ("max_jobs_run", "max_array_size", "grace_seconds", "poll_seconds", "patience_seconds")

DISPATCHER = """\
#!/usr/bin/env bash
read -r valid 2>/dev/null <{ticket_file}
[[ $valid == {ticket} ]] || exit 0
scripts=({scripts})
exec bash "${{scripts[{index} - 1]}}"
"""

Answer = subprocess.CompletedProcess[str]


class NoAnswer(Exception):
    """The scheduler did not say what is in its queue, which does not mean that nothing is."""


class Listing(NamedTuple):
    """What the scheduler holds under our name."""

    is_empty: bool
    stuck: dict[str, str]  # the id of each task that it will never start again, and why
    obstacles: set[str]  # unusual reasons for which tasks wait


def last_words(answer: Answer) -> str:
    return " ".join((answer.stderr.strip() or answer.stdout).split()) or f"status {answer.returncode}"


def _growing(first: float, factor: float, longest: float) -> Iterator[float]:
    while True:
        yield min(first, longest)
        first = min(first * factor, longest)


class Scheduler(ABC):
    name: str
    task_variable: str
    programs: tuple[str, ...]
    unanswered: str  # a pattern for submissions that may or may not have arrived
    too_many: str  # and for those that a smaller array might cure
    ignored_variables: tuple[str, ...] = ()  # prefixes

    def __init__(self, array: Array) -> None:
        self.array = array
        given = dict(array.options)
        self.site = SiteConfig(Path(given.pop("config", RECIPE_TREE / "conf" / f"{self.name}.conf")))
        array.options = self.site.defaults | given
        self.at_once = array.count("max_jobs_run", len(array.tasks))
        self.largest_array = array.count("max_array_size", 1000)
        self.grace_seconds = array.count("grace_seconds", 30)
        self.poll_seconds = array.count("poll_seconds", 60)
        self.patience_seconds = array.count("patience_seconds", 900)
        flags = self.site.flags({name: value for name, value in array.options.items() if name not in OWN_OPTIONS})
        self.command = [*self.site.command, *flags, *array.scheduler_flags]
        first_script = array.script(array.tasks[0])
        title = re.match(r"[A-Za-z]\w*", first_script.name, re.ASCII)
        self.job_name = f"{title[0] if title else 'job'}-{secrets.token_hex(4)}"
        self._dispatcher, self._ticket = first_script.with_suffix(".array"), first_script.with_suffix(".ticket")
        self._output = first_script.parent / f"{self.name}.out"
        self._stuck_reasons: set[str] = set()
        self._said: set[str] = set()

    @abstractmethod
    def submit(self, dispatcher: Path, size: int, output: Path) -> Answer: ...

    @abstractmethod
    def listing(self) -> Listing:
        """Raises NoAnswer."""

    @abstractmethod
    def cancel(self, task_ids: Sequence[str] = ()) -> Answer:
        """Cancel these tasks, or else all under our name."""

    def ask(self, *command: str) -> Answer:
        env = {name: value for name, value in os.environ.items() if not name.startswith(self.ignored_variables)}
        # In a session of its own, so that Ctrl-C cannot stop a submission between its acceptance and its answer.
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", env=env, start_new_session=True
        )

    def run(self) -> None:
        """Return when every task has succeeded, failed, or been lost too often. None is left in the queue."""
        waiting, losses = list(self.array.tasks), Counter[int]()
        for task in waiting:
            self.array.write_script(task)
        while waiting:
            tasks = self._run_some(waiting)
            lost = [task for task in tasks if self.array.status(task) in (None, *KILLED)]
            losses.update(lost)
            for task in lost:
                self.array.forget_status(task)
                if losses[task] == ATTEMPTS:
                    self._explain_loss(task)
            if again := [task for task in lost if losses[task] < ATTEMPTS]:
                say(f"  {self.name} lost or killed {len(again)} task(s); submitting them again")
            waiting = [*waiting[len(tasks) :], *again]

    def _run_some(self, waiting: list[int]) -> list[int]:
        """Run as many of the first tasks as one array may hold, and return them."""
        try:
            tasks = self._hand_in(waiting)
            self._wait_for(tasks)
        except KeyboardInterrupt:
            if (answer := self.cancel()).returncode and re.search(self.unanswered, last_words(answer)):
                say(f"  {self.name} did not answer. Cancel the job named {self.job_name} yourself.")
            raise
        finally:
            self._ticket.unlink(missing_ok=True)
        self._clear_queue()
        return tasks

    def _hand_in(self, waiting: list[int]) -> list[int]:
        deadline, pauses = time.monotonic() + self.patience_seconds, _growing(1, 2, self.poll_seconds)
        while True:
            tasks = waiting[: self.largest_array]
            answer = self._submit_with_new_ticket(tasks)
            if not answer.returncode:
                return tasks
            words = last_words(answer)
            if re.search(self.unanswered, words):
                self._say_once(f"{self.name} did not answer ({words}); trying on")
                if self._has_arrived(tasks, pauses, deadline):
                    return tasks
            elif not re.search(self.too_many, words):
                raise AffectmapError(f"{self.name} refused the job: {words}\nCheck --cmd and {self.site.path}.")
            elif self._is_listed() and time.monotonic() < deadline:  # our last array still counts against the limit
                time.sleep(next(pauses))
            elif len(tasks) > 1:
                self.largest_array = (len(tasks) + 1) // 2
                self._say_once(f"{self.name} takes fewer tasks at a time; submitting smaller arrays (--max-array-size)")
            else:
                raise AffectmapError(
                    f"{self.name} refused even one task: {words}\nYour other jobs fill the limit on submitted jobs. "
                    "Wait for them or cancel some, or name another account or partition in --cmd. "
                    "Then run the command again: what has finished is kept."
                )

    def _submit_with_new_ticket(self, tasks: list[int]) -> Answer:
        ticket = secrets.token_hex(8)
        write_text(self._ticket, f"{ticket}\n")
        scripts = shlex.join(str(self.array.script(task).absolute()) for task in tasks)
        ticket_file = shlex.quote(str(self._ticket.absolute()))
        script = DISPATCHER.format(ticket=ticket, ticket_file=ticket_file, scripts=scripts, index=self.task_variable)
        write_text(self._dispatcher, script)
        # Leaving the pool waits for the submission, also after Ctrl-C, so that its job can then be cancelled.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(self.submit, self._dispatcher, len(tasks), self._output).result()

    def _has_arrived(self, tasks: list[int], pauses: Iterator[float], deadline: float) -> bool:
        """Whether the scheduler took a submission that it did not answer."""
        while time.monotonic() < deadline:
            time.sleep(next(pauses))
            if (listing := self._look()) is not None:
                return not listing.is_empty or any(self.array.status(task) is not None for task in tasks)
        raise self._gave_up()

    def _wait_for(self, tasks: list[int]) -> None:
        """Return when all have succeeded, or the scheduler is done with them and statuses have had time to show."""
        answered = time.monotonic()
        due, pauses, had_ended = answered + self.poll_seconds, _growing(self.poll_seconds, 1, self.poll_seconds), False
        for statuses in self._unsuccessful(tasks):
            have_ended = None not in statuses
            if have_ended and not had_ended:  # only the scheduler knows whether they failed or were requeued
                due, pauses = 0, _growing(1, 2, self.poll_seconds)
            had_ended = have_ended
            if time.monotonic() < due:
                continue
            if (listing := self._look()) is None:
                if have_ended and time.monotonic() > answered + self.patience_seconds:
                    raise self._gave_up()
            elif listing.is_empty:
                break
            else:
                answered = time.monotonic()
                self._attend_to(listing)
            due = time.monotonic() + next(pauses)
        deadline = time.monotonic() + self.grace_seconds
        for statuses in self._unsuccessful(tasks):
            if None not in statuses or time.monotonic() > deadline:
                return

    def _unsuccessful(self, tasks: list[int]) -> Iterator[list[int | None]]:
        """The statuses of the tasks that have not succeeded, again and again until there are none."""
        folders = {self.array.script(task).parent for task in tasks}
        for pause in _growing(0.1, 1.2, LONGEST_FILE_PAUSE):
            for folder in folders:
                os.utime(folder)  # changing a folder makes an NFS client drop its cached listing
            statuses = {task: status for task in tasks if (status := self.array.status(task)) != 0}
            if not (tasks := list(statuses)):
                return
            yield list(statuses.values())
            time.sleep(pause)

    def _attend_to(self, listing: Listing) -> None:
        for obstacle in sorted(listing.obstacles):
            self._say_once(f"{self.name} keeps {self.job_name} waiting: {obstacle}")
        if listing.stuck:  # they then count as lost, while the others run on
            self._stuck_reasons |= set(listing.stuck.values())
            self.cancel(list(listing.stuck))

    def _clear_queue(self) -> None:
        """What is still listed is a task on its way out, or a copy that has nothing left to do."""
        if self._is_listed():
            time.sleep(LEAVING_SECONDS)
            self.cancel()

    def _look(self) -> Listing | None:
        try:
            return self.listing()
        except NoAnswer as words:
            self._say_once(f"{self.name} did not answer ({words}); trying on")
            return None

    def _is_listed(self) -> bool:
        return (listing := self._look()) is not None and not listing.is_empty

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            say(f"  {message}")

    def _gave_up(self) -> AffectmapError:
        return AffectmapError(
            f"{self.name} has not answered for {self.patience_seconds} s. When it is back, run the command again: "
            "what has finished is kept. To wait longer, add --patience-seconds N to --cmd."
        )

    def _explain_loss(self, task: int) -> None:
        remarks = self._output.read_text(errors="replace").splitlines()[-3:] if self._output.is_file() else []
        advice = f"It says: {min(self._stuck_reasons)}" if self._stuck_reasons else "Raise --mem or --time."
        with self.array.log(task).open("a") as log:
            print(*remarks, f"# {self.name} lost or killed this task {ATTEMPTS} times. {advice}", sep="\n", file=log)
