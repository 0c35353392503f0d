"""Jobs that each run one script of steps/voxceleb once, on values passed as shell variables."""

import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from affectmap.files import digest, read_json, write_text
from affectmap.jobs.runner import Item, Jobs, Step

Task = dict[str, Any]


def _assignment(name: str, value: Any) -> str:
    words = f"({shlex.join(map(str, value))})" if isinstance(value, list) else shlex.quote(str(value))
    return f"{name}={words}\n"


def run_tasks(
    jobs: Jobs,
    name: str,
    tasks: Sequence[Task],
    *,
    run: bool = True,
    write_inputs: Callable[[Path, Task], object] = lambda job, task: None,
    memory_gb: int = 4,
    gpu: bool = False,
) -> list[Path]:
    """Each task's folder, relative to the work folder. A task must name all that its result depends on."""
    by_key = {digest(task): task for task in tasks}

    def write_job(job: Path, items: Sequence[Item]) -> None:
        task = by_key[items[0].key]
        write_text(job / "task.sh", "".join(_assignment(*pair) for pair in task.items()))
        write_inputs(job, task)

    step = Step(
        name,
        f"voxceleb/{name}.sh",
        write_job=write_job,
        split=lambda items, _: [[item] for item in items],
        collect=lambda job: dict.fromkeys(read_json(job / "items.json"), str(job)),
        memory_gb=memory_gb,
        gpu=gpu,
    )
    return [Path(folder) for folder in jobs.map(step, [Item(digest(task), "", {}) for task in tasks], run=run)]
