"""Timing whole commands, and printing what was found."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process
    cpu_seconds: float


class Ratio(NamedTuple):
    """How many times as fast as a peer. On a busy machine only the ratio of CPU seconds means anything."""

    wall: float
    cpu: float

    @classmethod
    def of(cls, peer: Cost, ours: Cost) -> "Ratio":
        return cls(peer.seconds / ours.seconds, peer.cpu_seconds / ours.cpu_seconds)

    def __str__(self) -> str:
        return f"{self.cpu:.1f}× (wall {self.wall:.1f}×)"


def timed(*command: object, cwd: Path | None = None) -> Cost:
    # A child's peak starts at its parent's, so a small process stands between them.
    between = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=True); "
    between += "u = r.getrusage(r.RUSAGE_CHILDREN); print(u.ru_maxrss / 1024, u.ru_utime + u.ru_stime)"
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-Sc", between, *map(str, command)], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    return Cost(time.perf_counter() - started, *map(float, done.stdout.split()))


def python(code: str, *arguments: object) -> Cost:
    return timed(sys.executable, "-c", f"import sys\n{code}", *arguments)


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)  # a benchmark may add its own options


@contextmanager
def benchmark(*, corpora: bool = True) -> Iterator[tuple[Path, Path]]:
    """The folder of corpora that the command line names, and an empty folder to work in."""
    if corpora:
        parser.add_argument("corpora", type=Path, help="holds emotale, emodb and ravdess")
    arguments = parser.parse_args()
    print(f"{len(os.sched_getaffinity(0))} cores")
    with tempfile.TemporaryDirectory() as scratch:
        yield getattr(arguments, "corpora", Path()).absolute(), Path(scratch)
