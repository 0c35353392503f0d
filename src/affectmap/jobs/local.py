"""Running a job array on this machine."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from affectmap.jobs.array import Array
from affectmap.places import usable_cores

# Each task is its own process group. When the pipe from us closes, however we died, the whole group is stopped.
GUARDED = 'exec 3<&0; (read -r _ <&3; kill -TERM 0) 2>/dev/null & exec bash "$0" </dev/null 3<&-'


def run_locally(array: Array) -> None:
    threads = array.count("num_threads", 1)
    at_once = min(array.count("max_jobs_run", usable_cores()), max(usable_cores() // threads, 1))
    running: set[subprocess.Popen[bytes]] = set()

    def run(task: int) -> None:
        command = ["bash", "-c", GUARDED, str(array.write_script(task))]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0) as process:
            running.add(process)
            process.wait()
            running.discard(process)

    pool = ThreadPoolExecutor(at_once)
    try:
        list(pool.map(run, array.tasks))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for process in list(running):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
