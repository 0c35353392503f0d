"""A large batch that is killed and resumed, and the cost of many turns in a long recording."""

import os
import signal
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile

from affectmap.audio.source import SAMPLE_RATE
from benchmarks.inputs import clip_files, samples_of
from benchmarks.measure import benchmark, row, timed

PREDICT = [sys.executable, "-m", "affectmap", "predict", "--jobs", "1"]
FILES, KILLS = 20_000, 5
TURN_SECONDS = 3.6


def journal_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.glob(".affectmap/*/journal"))


def killed_batch(clips: list[np.ndarray], folder: Path) -> None:
    """Each kill comes once a further sixth of the work is done."""
    (archive := folder / "archive").mkdir()
    for number, clip in enumerate(islice(cycle(clips), FILES)):
        start = len(clip) // 3 + number // len(clips)
        soundfile.write(archive / f"{number:05}.wav", clip[start : start + SAMPLE_RATE * 6 // 10], SAMPLE_RATE)
    unbroken, broken = folder / "unbroken/scores.csv", folder / "broken/scores.csv"
    cost = timed(*PREDICT, archive, "--out", unbroken)
    row(f"{FILES:,} files, unbroken", cost.cpu_seconds, round(cost.megabytes))
    before = os.times()
    for kill in range(1, KILLS + 1):
        with subprocess.Popen([*PREDICT, archive, "--out", broken], stderr=subprocess.DEVNULL) as running:
            while running.poll() is None and journal_bytes(broken.parent) < journal_bytes(unbroken.parent) * kill / 6:
                time.sleep(0.2)
            running.kill()
        if running.returncode != -signal.SIGKILL or broken.exists():
            sys.exit("a run ended before it was killed")
    cost = timed(*PREDICT, archive, "--out", broken)
    spent = sum(os.times()[2:4]) - sum(before[2:4])
    if broken.read_bytes() != unbroken.read_bytes():
        sys.exit("the resumed table differs from the unbroken one")
    row(f"killed {KILLS} times, the same table", spent, round(cost.megabytes))
    cost = timed(*PREDICT, archive, "--out", broken)
    row("again, with nothing to do", cost.cpu_seconds, round(cost.megabytes))


def many_turns(clips: list[np.ndarray], folder: Path, count: int) -> None:
    size, recording, turns = round(TURN_SECONDS * SAMPLE_RATE), folder / "long.wav", folder / "long.rttm"
    with soundfile.SoundFile(recording, "w", SAMPLE_RATE, 1) as audio, turns.open("w") as lines:
        for number, clip in enumerate(islice(cycle(clips), count)):
            audio.write(np.pad(clip[:size], (0, size - len(clip[:size]))))
            seconds = len(clip[:size]) / SAMPLE_RATE
            lines.write(f"SPEAKER long 1 {number * TURN_SECONDS:.3f} {seconds:.3f} <NA> <NA> s{number % 2} <NA> <NA>\n")
    for name, label in (("scores.csv", "to CSV"), ("scores.TextGrid", "to a TextGrid")):
        cost = timed(*PREDICT, recording, "--turns", turns, "--out", folder / str(count) / name)
        row(f"{count:,} turns in {count * TURN_SECONDS / 3600:g} h, {label}", cost.cpu_seconds, round(cost.megabytes))


if __name__ == "__main__":
    with benchmark() as (corpora, scratch):
        speech = [samples_of(file) for file in clip_files(corpora)[::5]]
        row("Job", "CPU seconds", "Peak MB")
        for turn_count in (1000, 10_000):
            many_turns(speech, scratch, turn_count)
        killed_batch(speech, scratch)
