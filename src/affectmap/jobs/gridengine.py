"""Grid Engine's commands, and what their answers mean."""

import re
from collections.abc import Sequence
from pathlib import Path

from affectmap.jobs.scheduler import Answer, Listing, NoAnswer, Scheduler, last_words


class GridEngine(Scheduler):
    name = "sge"
    task_variable = "SGE_TASK_ID"
    programs = ("qsub", "qstat", "qdel")
    unanswered = "commlib error|unable to contact|unable to send message|failed receiving gdi"
    too_many = r"job with more than \d+ tasks|only \d+ jobs are allowed"

    def submit(self, dispatcher: Path, size: int, output: Path) -> Answer:
        flags = ["-N", self.job_name, "-t", f"1-{size}", "-tc", str(self.at_once), "-j", "y", "-o", str(output)]
        return self.ask(*self.command, "-terse", "-cwd", *flags, str(dispatcher.absolute()))

    def listing(self) -> Listing:
        # Unlike plain qstat, this is not filtered by a user's ~/.sge_qstat.
        answer = self.ask("qstat", "-j", self.job_name)
        if "do not exist" in answer.stderr + answer.stdout:
            return Listing(True, {}, set())
        if answer.returncode:
            raise NoAnswer(last_words(answer))
        stuck = {}
        for job in re.split(r"^job_number:\s*", answer.stdout, flags=re.MULTILINE)[1:]:
            for task, reason in re.findall(r"^error reason\s+(\d+):\s*(.*)$", job, re.MULTILINE):  # state Eqw
                stuck[f"{job.split()[0]}.{task}"] = reason
        return Listing(False, stuck, set())

    def cancel(self, task_ids: Sequence[str] = ()) -> Answer:
        return self.ask("qdel", *(task_ids or [self.job_name]))
