"""Running an experiment's fits as jobs."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from affectmap.files import digest, write_json
from affectmap.jobs.runner import Item, JobFunction, Jobs, Step
from affectmap.recipes.embeddings import QUALITY
from affectmap.recipes.mapping.trials import Trial
from affectmap.regression.extra import Kind
from affectmap.regression.names import STORABLE


def _interleaved(items: Sequence[Item], count: int) -> list[Sequence[Item]]:
    """Deal the fits out from the costliest down, so that the jobs end together."""
    ordered = sorted(items, key=lambda item: -item.cost)
    return [ordered[start::count] for start in range(min(count, len(items)))]


def run_fits(
    jobs: Jobs,
    name: str,
    program: JobFunction,
    table: pd.DataFrame,
    embeddings: np.ndarray,
    targets: np.ndarray,
    trials: Sequence[Trial],
    settings: dict[str, Any],
) -> list[Any]:
    """What `program` gives for each trial. Trials with the same rows and regressor run once.

    A fit's fingerprint covers just its own rows, so a changed test corpus retrains nothing.
    """
    columns = {
        "embeddings": embeddings,
        "ratings": targets,
        "groups": pd.factorize(table["unit"], sort=True)[0],
        "corpora": pd.factorize(table["corpus"], sort=True)[0],
        "quality": table[QUALITY].to_numpy(float),
    }
    rows = pd.DataFrame(targets).join(table[["unit", "corpus", *QUALITY]]).assign(vector=list(map(bytes, embeddings)))
    if (table["kind"] != "rated").any():
        columns["kinds"] = table["kind"].map({kind.name.lower(): int(kind) for kind in Kind}).to_numpy(int)
        columns["sources"] = table["source"].to_numpy()
        columns["emotions"] = pd.factorize(table["emotion"].mask(table["emotion"] == ""), sort=True)[0]
        rows = rows.join(table[["kind", "original", "emotion"]])
    hashes, arrays, items, keys = pd.util.hash_pandas_object(rows, index=False).to_numpy(), {}, {}, []
    for fit, regressor, *_ in trials:
        is_model = fit.protocol == "cross-corpus"
        test = fit.test[:0] if is_model and regressor in STORABLE else fit.test  # stage 5 applies a stored model
        sides = [hashlib.sha256(hashes[side].tobytes()).hexdigest() for side in (fit.train, test)]
        keys.append(key := f"{regressor}-{'model' if is_model else 'fold'}-{digest(sides)}")
        arrays[key] = {"train": fit.train, "test": test, "keep": is_model, "regressor": regressor}
        items[key] = Item(key, "", {}, len(fit.train) ** 2)

    def write_conf(conf: Path) -> None:
        write_json(conf / "settings.json", settings)
        for column, values in columns.items():
            np.save(conf / f"{column}.npy", values)

    def write_job(job: Path, part: Sequence[Item]) -> None:
        for item in part:
            np.savez(job / f"{item.key}.rows.npz", **arrays[item.key])  # type: ignore[arg-type]

    largest = max(len(trial.fit.train) for trial in trials)
    kernel_bytes = 8 * min(largest, settings.get("regression", {}).get("exact_limit", 0)) ** 2
    step = Step(name, program, settings, write_conf, write_job, _interleaved, code=["regression"])
    step.memory_gb = max(round((kernel_bytes + 3 * 8 * largest * embeddings.shape[1]) / 2**30 + 1.2), Step.memory_gb)
    results = dict(zip(items, jobs.map(step, list(items.values())), strict=True))
    return [results[key] for key in keys]
