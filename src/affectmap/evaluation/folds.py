"""Every fit that an experiment needs, and running them as jobs."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from affectmap.corpora.corpus import corpora_of
from affectmap.evaluation.splits import assert_disjoint, held_out_folds
from affectmap.evaluation.tables import RATINGS
from affectmap.files import digest, source_digest, write_json
from affectmap.jobs.runner import Item, Jobs, Step
from affectmap.regression.names import STORABLE

Sets = dict[str, list[str]]  # a name, and its parts: 'corpus' or 'corpus:language'
FEWEST_RATED_ROWS = 2


class Fit(NamedTuple):
    train_set: str
    protocol: str
    fold: int | None
    train: np.ndarray
    test: np.ndarray
    regressor: str


def in_set(table: pd.DataFrame, parts: Sequence[str]) -> pd.Series:
    inside = pd.Series(False, table.index)
    for corpus, _, language in (part.partition(":") for part in parts):
        inside |= (table["corpus"] == corpus) & ((table["language"] == language) | (not language))
    return inside


def plan_fits(table: pd.DataFrame, sets: Sets, main: str, protocols: Sequence[str], regressor: str) -> list[Fit]:
    """The cross-corpus fit takes a whole set, and is also its model. `kfold` runs on the main set alone."""
    in_any_set = in_set(table, [part for parts in sets.values() for part in parts])
    is_rated = table[RATINGS].notna().any(axis=1).to_numpy()

    def sides(name: str, protocol: str) -> Iterator[tuple[int | None, np.ndarray, np.ndarray]]:
        rows = table[in_set(table, sets[name])]
        if protocol == "cross-corpus":
            yield None, rows.index.to_numpy(), np.flatnonzero(~table["corpus"].isin(corpora_of(sets[name])))
        elif protocol == "random":
            train = rows.index[rows["random"] == "train"].to_numpy()
            yield None, train, np.flatnonzero(in_any_set & (table["random"] == "test"))
        elif protocol != "kfold" or name == main:
            yield from held_out_folds(rows, protocol)

    fits = []
    for name in sets:
        for protocol in dict.fromkeys((*protocols, "cross-corpus")):
            for fold, train, test in sides(name, protocol):
                assert_disjoint(table, train, test, protocol)
                if is_rated[train].sum() >= FEWEST_RATED_ROWS:
                    fits.append(Fit(name, protocol, fold, train[is_rated[train]], test, regressor))
    return fits


def _interleaved(items: Sequence[Item], count: int) -> list[Sequence[Item]]:
    """Deal the fits out from the costliest down, so that the jobs end together."""
    ordered = sorted(items, key=lambda item: -item.cost)
    return [ordered[start::count] for start in range(min(count, len(items)))]


def run_fits(
    jobs: Jobs,
    table: pd.DataFrame,
    embeddings: np.ndarray,
    fits: Sequence[Fit],
    settings: dict[str, Any],
    *,
    run: bool = True,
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
    identity = settings, source_digest("regression")
    program = "affectmap.regression.fitting:fit_folds"
    step = Step("regression", program, identity, write_conf, write_job, _interleaved, memory_gb=memory_gb)
    return jobs.map(step, items, run=run)
