"""The cost of finding shared audio, speakers and groups, drawing the splits and checking every fold."""

import time
import tracemalloc

import numpy as np

from affectmap.corpora.corpus import Corpus, Utterance
from affectmap.evaluation.folds import plan_fits
from affectmap.evaluation.splits import with_splits
from affectmap.evaluation.utterances import utterance_table
from benchmarks.measure import row

PROTOCOLS = ["speaker", "speaker-text", "cross-corpus", "random", "kfold"]


def corpus(name: str, numbers: range) -> Corpus:
    """Dialogues of 100 segments between two speakers. Every tenth segment overlaps the next."""
    utterances = [
        Utterance(
            f"/{name}/{n // 100}.wav",
            f"s{n // 100 * 2 + n % 2}",
            start=n % 100,
            end=n % 100 + 1 + (n % 10 == 0),
            text=f"sentence {n}",
            group=f"d{n // 100}",
            id=f"u{n}",
            checksum=str(n),
            recording_checksum=str(n // 100),
        )
        for n in numbers
    ]
    return Corpus(name, utterances=utterances)


def check(table) -> int:
    sets = {"a": ["a"], "b": ["b"], "a+b": ["a", "b"]}
    return len(plan_fits(with_splits(table, ["a", "b"], 0), sets, "a+b", PROTOCOLS, np.ones(len(table), bool)).fits)


row("utterances", "folds", "CPU s", "µs an utterance", "MB")
for size in (3_000, 10_000, 30_000, 100_000):
    table = utterance_table([corpus("a", range(size // 2)), corpus("b", range(size * 4 // 10, size * 9 // 10))])
    started = time.process_time()
    folds, seconds = check(table), time.process_time() - started
    tracemalloc.start()
    check(table)
    row(f"{size:,}", folds, seconds, round(seconds / size * 1e6), round(tracemalloc.get_traced_memory()[1] / 1e6))
    tracemalloc.stop()
