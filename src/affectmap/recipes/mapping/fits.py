"""Running an experiment's fits as jobs."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from affectmap.evaluation.folds import Fit
from affectmap.evaluation.tables import RATINGS
from affectmap.files import digest, write_json
from affectmap.jobs.runner import Item, JobFunction, Jobs, Step
from affectmap.regression.names import STORABLE


def _interleaved(items: Sequence[Item], count: int) -> list[Sequence[Item]]:
    """Deal the fits out from the costliest down, so that the jobs end together."""
    ordered = sorted(items, key=lambda item: -item.cost)
    return [ordered[start::count] for start in range(min(count, len(items)))]


def run_fits(
    jobs: Jobs,
    fit_folds: JobFunction,
    table: pd.DataFrame,
    embeddings: np.ndarray,
    fits: Sequence[Fit],
    settings: dict[str, Any],
) -> list[dict[str, str]]:
    """For each fit, the files of its outcome and, for a whole set, of its regressors.

    A fit's fingerprint covers just its own rows, so a changed test corpus retrains nothing.
    """
    table = table.assign(owner=table["corpus"] + "/" + table["group_number"].astype(str))
    columns = {
        "embeddings": embeddings,
        "ratings": table[RATINGS].to_numpy(float),
        "groups": pd.factorize(table["owner"], sort=True)[0],
        "corpora": pd.factorize(table["corpus"], sort=True)[0],
    }
    hashes = pd.util.hash_pandas_object(table[["owner", *RATINGS]].assign(e=list(map(bytes, embeddings))), index=False)
    arrays, items = {}, []
    for fit in fits:
        is_model = fit.protocol == "cross-corpus"
        test = fit.test[:0] if is_model and fit.regressor in STORABLE else fit.test  # stage 5 applies a stored model
        sides = [hashlib.sha256(hashes.to_numpy()[side].tobytes()).hexdigest() for side in (fit.train, test)]
        key = f"{fit.regressor}-{fit.protocol}-{digest(sides)}"
        arrays[key] = {"train": fit.train, "test": test, "keep": is_model, "regressor": fit.regressor}
        items.append(Item(key, "", {}, len(fit.train) ** 2))

    def write_conf(conf: Path) -> None:
        write_json(conf / "settings.json", settings)
        for name, column in columns.items():
            np.save(conf / f"{name}.npy", column)

    def write_job(job: Path, part: Sequence[Item]) -> None:
        for item in part:
            np.savez(job / f"{item.key}.rows.npz", **arrays[item.key])  # type: ignore[arg-type]

    largest = max(len(fit.train) for fit in fits)
    kernel_bytes = 8 * min(largest, settings["regression"]["exact_limit"]) ** 2
    memory_gb = max(round((kernel_bytes + 3 * 8 * largest * embeddings.shape[1]) / 2**30 + 1.2), Step.memory_gb)
    step = Step("regression", fit_folds, settings, write_conf, write_job, _interleaved, code=["regression"])
    step.memory_gb = memory_gb
    return jobs.map(step, items)
