"""Running a job array on this machine, with as many tasks at once as its cores, memory and GPUs allow."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue

from affectmap.errors import say
from affectmap.jobs.array import Array
from affectmap.jobs.machine import usable_gpus, usable_memory
from affectmap.places import usable_cores

# Each task is its own process group. When the pipe from us closes, however we died, the whole group is stopped.
GUARDED = 'exec 3<&0; (read -r _ <&3; kill -TERM 0) 2>/dev/null & exec bash "$0" </dev/null 3<&-'


def slots(array: Array) -> list[dict[str, str]]:
    """One for each task that may run at once, and at least one: the variables that give it its own GPUs."""
    count = max(usable_cores() // array.count("num_threads", 1), 1)
    count = min(count, array.count("max_jobs_run", count), len(array.tasks))
    if (memory := array.memory_bytes()) and count > 1 and (free := usable_memory()) < count * memory:
        count = max(free // memory, 1)
        say(f"  {count} job(s) at once: each may take {memory / 2**30:.3g} GB, and {free / 2**30:.3g} GB is free")
    if (each := array.count("gpu", 0, least=0)) and (gpus := usable_gpus()):
        firsts = range(0, max(len(gpus) - each + 1, 1), each)
        return [{"CUDA_VISIBLE_DEVICES": ",".join(gpus[first : first + each])} for first in firsts[:count]]
    return [{}] * count


def run_locally(array: Array) -> None:
    free: SimpleQueue[dict[str, str]] = SimpleQueue()
    for slot in slots(array):
        free.put(slot)
    running: set[subprocess.Popen[bytes]] = set()

    def run(task: int) -> None:
        command, quiet = ["bash", "-c", GUARDED, str(array.write_script(task).absolute())], subprocess.DEVNULL
        slot = free.get()
        try:
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env=os.environ | slot, process_group=0
            ) as process:
                running.add(process)
                process.wait()
                running.discard(process)
        finally:
            free.put(slot)

    pool = ThreadPoolExecutor(free.qsize())
    try:
        list(pool.map(run, array.tasks))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for process in list(running):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
