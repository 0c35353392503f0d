"""Each stage of the open recipe on the three corpora, and on ten times as many speakers."""

from pathlib import Path

import pandas as pd
import soxr

from affectmap.corpora.reading import read_corpus
from benchmarks.inputs import OPEN_CORPORA, samples_of
from benchmarks.measure import benchmark, row, timed
from tests.support.commands import RUN_SH
from tests.support.speech import write

COLUMNS = ["file", "speaker", "emotion", "activation", "valence", "dominance", "text", "language", "sex"]


def multiplied(corpora: Path, folder: Path, times: int) -> Path:
    """Each copy is at a slightly different speed, so that no two embeddings are alike."""
    for name in OPEN_CORPORA:
        rows = []
        for each in read_corpus(name, corpora / name).utterances:
            samples = samples_of(each.file) * 0.9
            for copy in range(times):
                file = f"{copy}/{each.id}.wav"
                write(folder / name / file, soxr.resample(samples, 1000 + 12 * copy * (-1) ** copy, 1000))
                rows.append(vars(each) | {"file": file, "speaker": f"{each.speaker}_{copy}"})
        pd.DataFrame(rows)[COLUMNS].to_csv(folder / name / "manifest.csv", index=False)
    return folder


with benchmark() as (corpora, scratch):
    (scratch / "config.toml").write_text('[experiment]\nprotocols = ["speaker", "cross-corpus", "random"]\n')
    costs = {}
    for times in (1, 10):
        options = ["--recipe", "open", "--corpora", multiplied(corpora, scratch / f"corpora{times}", times)]
        options += ["--work", scratch / f"work{times}", "--train", "emotale", "--config", scratch / "config.toml"]
        costs[times] = [timed(RUN_SH, *options, "--stage", stage, "--stop-stage", stage) for stage in range(8)]
    row("stage", "CPU s", "CPU s at 10×", "MB", "MB at 10×")
    for stage, (small, large) in enumerate(zip(costs[1], costs[10], strict=True)):
        row(stage, small.cpu_seconds, large.cpu_seconds, round(small.megabytes), round(large.megabytes))
