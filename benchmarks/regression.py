"""Stages 4 to 6 against plain scikit-learn loops, and the bounded-memory method. The embeddings are random."""

import sys
import time
from pathlib import Path

import kaldiio
import numpy as np
import pandas as pd
from sklearn.svm import SVR
from sklearn.utils.parallel import Parallel, delayed

from affectmap.evaluation.tables import RATINGS
from affectmap.files import write_text
from affectmap.kaldi.tables import write_table
from affectmap.scale import DIMENSIONS
from benchmarks.measure import Cost, benchmark, row, timed
from tests.support.commands import ROOT, result

SIZE, FACTORS = 512, 24


def embeddings_and_ratings(count: int) -> tuple[np.ndarray, np.ndarray]:
    """A few factors and much noise, so that most rows become support vectors, as they do on real speech."""
    random = np.random.default_rng(0)
    factors = random.standard_normal((count, FACTORS))
    embeddings = factors @ random.standard_normal((FACTORS, SIZE)) + 2 * random.standard_normal((count, SIZE))
    signal = np.tanh(factors[:, :3] + 0.5 * factors[:, 3:6] * factors[:, 6:9])
    return embeddings.astype(np.float32), np.clip(3 + signal + 0.5 * random.standard_normal((count, 3)), 1, 5)


def stages_4_to_6(work: Path, embeddings: np.ndarray, ratings: np.ndarray, more: str = "") -> Cost:
    """Runs the paper's random split and the whole-set model on a data directory and its vectors."""
    data, exp, keys = work / "big", work / "exp/open", [f"u{number:06}" for number in range(len(ratings))]
    write_text(work / "config.toml", f'[experiment]\nprotocols = ["random"]\n[regression]\ntune = false\n{more}\n')
    write_table(data / "utt2spk", {key: f"s{number % 50}" for number, key in enumerate(keys)})
    for dimension, column in zip(DIMENSIONS, ratings.T.tolist(), strict=True):
        write_table(data / f"utt2{dimension}", dict(zip(keys, column, strict=True)))
    kaldiio.save_ark(f"{data}.ark", dict(zip(keys, embeddings, strict=True)), scp=f"{data}.scp")
    stages = {
        "train_svr": ["--config", work / "config.toml", exp, data, f"{data}.scp"],
        "predict": [exp],
        "score": [exp],
    }
    seconds, megabytes, cpu_seconds = zip(
        *(timed(sys.executable, ROOT / f"local/{name}.py", *arguments) for name, arguments in stages.items()),
        strict=True,
    )
    return Cost(sum(seconds), max(megabytes), sum(cpu_seconds))


def plain_loops(work: Path, embeddings: np.ndarray, ratings: np.ndarray) -> tuple[float, np.ndarray]:
    is_test = (pd.read_csv(work / "exp/open/splits/big.csv")["random"] == "test").to_numpy()

    def fit(rows: np.ndarray | slice, dimension: int, test: np.ndarray) -> np.ndarray:
        return SVR().fit(embeddings[rows].astype(float), ratings[rows, dimension]).predict(test.astype(float))

    sides = ((slice(None), embeddings[:1]), (~is_test, embeddings[is_test]))
    started = time.perf_counter()
    fitted = Parallel(-1)(delayed(fit)(rows, dimension, test) for rows, test in sides for dimension in range(3))
    return time.perf_counter() - started, np.column_stack(fitted[3:]).clip(1, 5)


def concordance(work: Path) -> list[float]:
    return result(work, "open", "scores")["ccc"].round(4).map(str).tolist()


with benchmark(corpora=False) as (_, scratch):
    data = embeddings_and_ratings(15_000)
    row("method", "s", "MB", "CCC")
    ours = stages_4_to_6(scratch / "exact", *data)
    row("15,000 exact", ours.seconds, round(ours.megabytes), *concordance(scratch / "exact"))
    for name, inputs, more in (("15,000", data, "exact_limit = 1"), ("100,000", embeddings_and_ratings(100_000), "")):
        cost = stages_4_to_6(scratch / name, *inputs, more)
        row(f"{name} landmarks", cost.seconds, round(cost.megabytes), *concordance(scratch / name))
    peer, wanted = plain_loops(scratch / "exact", *data)
    found = result(scratch / "exact", "open", "predictions")
    assert found[RATINGS].notna().all(axis=None)
    row(
        "scikit-learn s, ratio, largest difference",
        peer,
        peer / ours.seconds,
        float(np.abs(found[list(DIMENSIONS)] - wanted).max(axis=None)),
    )
