"""Slurm's commands, and what their answers mean."""

import argparse
import os
import re
from collections.abc import Sequence
from pathlib import Path

from affectmap.jobs.array import Array
from affectmap.jobs.scheduler import Answer, Listing, NoAnswer, Scheduler, last_words

USUAL_REASONS = "None|Resources|Priority|BeginTime|JobArrayTaskLimit|Cleaning|Prolog|Nodes required"
STUCK_REASONS = "launch.failed.requeued.held|JobHoldMaxRequeue"


def _clusters_named(command: Sequence[str]) -> str | None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-M", "--clusters", "--cluster", nargs="?", default=os.environ.get("SBATCH_CLUSTERS"))
    return parser.parse_known_args(command)[0].clusters


class Slurm(Scheduler):
    name = "slurm"
    task_variable = "SLURM_ARRAY_TASK_ID"
    programs = ("sbatch", "squeue", "scancel")
    unanswered = (
        "Socket timed out|Unable to contact slurm controller|Zero Bytes were transmitted|standby mode"
        "|Communication .* failure|temporarily unavailable|Connection (refused|reset)|not connected"
    )
    too_many = "SubmitJob|Invalid job array specification"
    # A user's filters would hide live jobs from squeue and scancel, and sbatch must not block.
    ignored_variables = ("SQUEUE_", "SCANCEL_", "SBATCH_WAIT")

    def __init__(self, array: Array) -> None:
        super().__init__(array)
        self._clusters = _clusters_named(self.command)

    def submit(self, dispatcher: Path, size: int, output: Path) -> Answer:
        tasks, pattern = f"1-{size}%{self.at_once}", str(output).replace("%", "%%")
        flags = [f"--job-name={self.job_name}", f"--array={tasks}", f"--output={pattern}", "--open-mode=append"]
        self._clusters = _clusters_named(self.command)
        answer = self.ask(*self.command, "--parsable", *flags, str(dispatcher.absolute()))
        if chosen := re.search(r"^\d+;(\S+)$", answer.stdout, re.MULTILINE):
            self._clusters = chosen[1]
        return answer

    def selection(self) -> list[str]:
        """The flags with which squeue and scancel find our jobs."""
        clusters = [f"--clusters={self._clusters}"] if self._clusters else []
        return [*clusters, f"--user={os.getuid()}", f"--name={self.job_name}"]

    def listing(self) -> Listing:
        # --all takes in hidden partitions, and jobs that a federation runs on another cluster.
        answer = self.ask("squeue", *self.selection(), "--all", "--array", "--noheader", "--format=%i|%T|%r")
        if answer.returncode:
            raise NoAnswer(last_words(answer))
        rows = re.findall(r"^(\d\S*)\|(\w+)\|(.*)$", answer.stdout, re.MULTILINE)
        waiting = {task: reason for task, state, reason in rows if state in ("PENDING", "REQUEUE_HOLD")}
        stuck = {task: reason for task, reason in waiting.items() if re.match(STUCK_REASONS, reason)}
        return Listing(not rows, stuck, {reason for reason in waiting.values() if not re.match(USUAL_REASONS, reason)})

    def cancel(self, task_ids: Sequence[str] = ()) -> Answer:
        return self.ask("scancel", *self.selection(), *task_ids)
