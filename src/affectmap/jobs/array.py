"""A job array in Kaldi's calling convention: [options] [JOB=1:N] LOG COMMAND..."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from affectmap.errors import AffectmapError
from affectmap.files import write_text

USAGE = "[--mem 4G] [--num-threads N] [--gpu N] [--max-jobs-run N] [--config FILE] [JOB=1:N] LOG COMMAND..."
KILLED = (137, 143)  # by SIGKILL or SIGTERM
BYTES_IN = {"K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}

# A scheduler may start a task again at any time. The status file names the newest copy while it runs, and only that
# copy may report. An older one writes on into a log that has been unlinked, and none starts after a success.
TASK_SCRIPT = """\
#!/usr/bin/env bash
cd {folder} || exit 1
status={status} log={log} me=$HOSTNAME.$$.$RANDOM
status_is() {{ local found; read -r found <"$status" && [[ $found == "$1" ]]; }} 2>/dev/null
report() {{ echo "$1" >"$status.$me" && mv "$status.$me" "$status"; }}
finish() {{
  echo "# Accounting: time=$SECONDS threads={threads}"
  echo "# Ended (code $1) at $(date), elapsed time $SECONDS seconds"
  status_is "running $me" && report "$1"
  exit $(($1 != 0)) # to Grid Engine, 99 and 100 are orders
}}
status_is 0 && exit
report "running $me"
trap 'finish 143' TERM
[[ -f $log && ! -L $log ]] && rm -f -- "$log"
exec >"$log" 2>&1
printf '# %s\\n# Started at %s on %s\\n#\\n' {command} "$(date)" "$HOSTNAME"
OMP_NUM_THREADS={threads} OPENBLAS_NUM_THREADS={threads} MKL_NUM_THREADS={threads} bash -o pipefail -c {command}
finish $?
"""


def _quoted_as_kaldi_does(word: str) -> str:
    """A word without whitespace stays bare, so that an escaped | or > becomes shell syntax."""
    if re.fullmatch(r"\S+", word):
        return word
    return f"'{word}'" if '"' in word else f'"{word}"'


@dataclass
class Array:
    variable: str | None
    tasks: range
    log_pattern: str
    command: str
    options: dict[str, str]
    scheduler_flags: list[str]

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> Self:
        words, variable, tasks = list(arguments), None, range(1, 2)
        options: dict[str, str] = {}
        flags: list[str] = []
        while words:
            if match := re.fullmatch(r"([A-Za-z_]\w*)=(\d+)(?::(\d+))?", words[0]):
                variable, tasks, taken = match[1], range(int(match[2]), int(match[3] or match[2]) + 1), 1
                if not tasks or tasks.start < 1:
                    raise AffectmapError(f"'{words[0]}' is not a task range; write {variable}=1:N with N at least 1.")
            elif words[0].startswith("--") and len(words) > 1:
                options[words[0][2:].replace("-", "_")], taken = words[1], 2
            elif words[0].startswith("-"):
                taken = {"-V": 1, "-pe": 3}.get(words[0], 2)
                flags += words[:taken]
            else:
                break
            del words[:taken]
        if len(words) < 2:
            raise AffectmapError(f"a launcher takes {USAGE}")
        if len(tasks) > 1 and str(variable) not in words[0]:
            raise AffectmapError(f"the log '{words[0]}' must contain {variable}, or the tasks would overwrite it.")
        return cls(variable, tasks, words[0], " ".join(map(_quoted_as_kaldi_does, words[1:])), options, flags)

    def count(self, option: str, default: int, least: int = 1) -> int:
        text = self.options.get(option, str(default))
        if not text.isdecimal() or int(text) < least:
            raise AffectmapError(f"--{option.replace('_', '-')} takes a whole number from {least} up, not '{text}'.")
        return int(text)

    def memory_bytes(self) -> int:
        """What --mem gives each task, or 0. A bare number counts megabytes, as in Slurm."""
        text = self.options.get("mem", "0")
        if not (size := re.fullmatch(r"(\d+(?:\.\d+)?)(?:([KMGT])I?B?)?", text.upper())):
            raise AffectmapError(f"--mem takes a size such as 500M or 4G, not '{text}'.")
        return int(float(size[1]) * BYTES_IN[size[2] or "M"])

    def _for_task(self, text: str, task: int) -> str:
        return text.replace(self.variable, str(task)) if self.variable else text

    def log(self, task: int) -> Path:
        return Path(self._for_task(self.log_pattern, task))

    def script(self, task: int) -> Path:
        log = self.log(task)
        return log.parent / "q" / f"{log.stem}.sh"

    def _status_file(self, task: int) -> Path:
        return self.script(task).with_suffix(".status")

    def status(self, task: int) -> int | None:
        """The exit code of the task's newest copy, once that has ended."""
        try:
            return int(self._status_file(task).read_text())
        except (OSError, ValueError):  # not started, running, or just replaced on an NFS server
            return None

    def forget_status(self, task: int) -> None:
        """After this, no copy that has already started can report."""
        self._status_file(task).unlink(missing_ok=True)

    def write_script(self, task: int) -> Path:
        """Write the script that runs one task, keeps its log and records its status."""
        script = self.script(task)
        script.parent.mkdir(parents=True, exist_ok=True)
        self.forget_status(task)
        values = {
            "folder": Path.cwd(),
            "log": self.log(task),
            "status": self._status_file(task).absolute(),
            "command": self._for_task(self.command, task),
            "threads": self.count("num_threads", 1),
        }
        write_text(script, TASK_SCRIPT.format_map({name: shlex.quote(str(value)) for name, value in values.items()}))
        return script
