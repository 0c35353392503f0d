"""The memory and GPUs that this process may use, which in a container or a job are less than the machine has."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # by controller, for versions 2 and 1


def _group_limits() -> Iterator[int]:
    """The limit of this process's control group, and of each above it."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else []:
        _, controller, group = line.split(":", 2)
        if controller in LIMIT_FILES:
            innermost = Path(group.lstrip("/"))
            for folder in (innermost, *innermost.parents):
                path = GROUPS / controller / folder / LIMIT_FILES[controller]
                if os.access(path, os.R_OK) and (limit := path.read_text().strip()).isdecimal():
                    yield int(limit)


def usable_memory() -> int:
    """In bytes, not counting what other programs hold."""
    import psutil

    return min([psutil.virtual_memory().available, *_group_limits()])


def usable_gpus() -> list[str]:
    """Each as CUDA_VISIBLE_DEVICES names it."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [name for name in visible.replace(" ", "").split(",") if name not in ("", "-1", "NoDevFiles")]
    if not shutil.which("nvidia-smi"):
        return []
    answer = subprocess.run(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True)
    return [] if answer.returncode else answer.stdout.split()
