"""Experiments side by side: each one's score, and its difference from the first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from affectmap.corpora.catalogue import SYNTHETIC
from affectmap.errors import AffectmapError
from affectmap.evaluation.intervals import LEVEL, Estimate, holm, over_speakers
from affectmap.evaluation.metrics import ccc_of_sums, ccc_terms, class_terms, uar_of_sums
from affectmap.evaluation.protocols import PROTOCOLS
from affectmap.evaluation.scores import CELL, CLASSES, Cell, cells, persons_of, pooled_score
from affectmap.evaluation.tables import read_csv
from affectmap.files import read_json

LEAST_SHARED_TO_PAIR = 0.9  # of the smaller test side: an extractor may skip a few clips, but a seed draws other ones
COLUMNS = [
    *CELL,
    *"n score_a score_b difference low high a b a_low a_high b_low b_high p p_corrected verdict".split(),
    *"is_paired ceiling claim note family".split(),
]


class System(NamedTuple):
    name: str
    main: str
    cells: dict[Cell, pd.DataFrame]
    details: dict[Cell, dict[str, Any]]  # its row of scores.csv or classification.csv
    is_synthetic: bool = False


class Comparison(NamedTuple):
    table: pd.DataFrame  # a row for each cell and each experiment after the first. A `family` is corrected together.
    notes: list[str]


def system_of(name: str, predictions: pd.DataFrame, sets: dict[str, list[str]], main: str) -> System:
    keyed = predictions.set_axis(predictions["corpus"] + "/" + predictions["utterance"])
    return System(name, main, dict(cells(keyed, sets)), {})


def _read_system(folder: Path, name: str) -> System:
    results = folder / "results"
    for path in (results / "predictions.csv", folder / "experiment.json"):
        if not path.is_file():
            raise AffectmapError(
                f"{path} does not exist. Give an experiment's folder, such as exp/open, after stage 5."
            )
    record, predictions = read_json(folder / "experiment.json"), read_csv(results / "predictions.csv")
    system = system_of(name, predictions, record["sets"], record["main"])
    for path in filter(Path.is_file, (results / "scores.csv", results / "classification.csv")):
        for row in read_csv(path).to_dict("records"):
            system.details[row["train"], row["test"], row["protocol"], row.get("dimension", CLASSES)] = row
    return system._replace(is_synthetic=any(corpus in SYNTHETIC for corpus in predictions["corpus"].unique()))


def read_systems(folders: Sequence[Path]) -> list[System]:
    """Each is named after its folder or, where those names repeat, its path."""
    names = [folder.resolve().name for folder in folders]
    if len(set(names)) < len(names):
        names = list(map(str, folders))
    uses = Counter(names)
    names = [name if uses[name] == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)]
    return list(map(_read_system, folders, names))


def _counterpart(cell: Cell, first: System, other: System) -> Cell | None:
    """Experiments that differ in their main training set can still be compared on what they tested."""
    if cell in other.cells:
        return cell
    swapped = (other.main, *cell[1:])
    return swapped if cell[0] == first.main and swapped in other.cells and swapped not in first.cells else None


def _has_same_folds(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    shared = first.index.intersection(second.index)
    folds = pd.DataFrame({"a": first["fold"][shared], "b": second["fold"][shared]}).fillna(-1).drop_duplicates()
    enough = len(shared) >= LEAST_SHARED_TO_PAIR * min(len(first), len(second))
    return enough and folds["a"].is_unique and folds["b"].is_unique


def _difference(first: pd.DataFrame, second: pd.DataFrame, dimension: str, is_paired: bool) -> Estimate:
    """Other folds move a score by themselves, alike for all speakers, which a paired test would take for an effect."""
    terms_of, statistic = (class_terms, uar_of_sums) if dimension == CLASSES else (ccc_terms, ccc_of_sums)
    a, b = (terms_of(rows["truth"].to_numpy(), rows["score"].to_numpy()) for rows in (first, second))
    if not is_paired:
        return over_speakers(b, persons_of(second), statistic).minus(over_speakers(a, persons_of(first), statistic))
    width = a.shape[1]
    return over_speakers(
        np.hstack([a, b]), persons_of(first), lambda sums: statistic(sums[..., width:]) - statistic(sums[..., :width])
    )


def _rows_of_cell(cell: Cell, first: System, others: list[tuple[System, Cell]]) -> Iterator[dict[str, Any]]:
    """Experiments with the first one's folds are all scored on the utterances that every one of them has."""
    whole, dimension, details = first.cells[cell], cell[-1], first.details.get(cell, {})
    is_paired = [_has_same_folds(whole, system.cells[key]) for system, key in others]
    paired = (system.cells[key].index for (system, key), pairs in zip(others, is_paired, strict=True) if pairs)
    baseline = whole.loc[reduce(pd.Index.intersection, paired, whole.index)]
    common = dict(zip(CELL, cell, strict=True)) | {"a": first.name, "n": len(baseline)}
    common |= dict(zip(("score_a", "a_low", "a_high"), pooled_score(baseline, dimension), strict=True))
    common |= {"ceiling": details.get("rater_ccc"), "claim": details.get("claim") or PROTOCOLS[cell[2]]}
    if not others:
        yield common
    for (system, key), pairs in zip(others, is_paired, strict=True):
        rows, notes = system.cells[key].loc[baseline.index] if pairs else system.cells[key], []
        if not pairs:
            notes.append("other folds, so the test is unpaired and weak: run both with one --seed")
        elif left_out := max(len(whole), len(system.cells[key])) - len(rows):
            notes.append(f"{left_out} utterances are left out, since not every experiment scored them")
        if pairs and not rows["truth"].equals(baseline["truth"]):
            notes.append("the two have different labels, and each is scored on its own")
        if (claim := system.details.get(key, {}).get("claim")) and claim != common["claim"]:
            notes.append(claim)
        difference = _difference(baseline, rows, dimension, pairs)
        yield (
            common
            | dict(zip(("score_b", "b_low", "b_high"), pooled_score(rows, dimension), strict=True))
            | dict(zip(("low", "high"), difference.interval, strict=True))
            | {"b": system.name, "difference": difference.value, "p": difference.p_value, "is_paired": pairs}
            | {"train": cell[0] if key == cell else f"{cell[0]} / {key[0]}", "note": "; ".join(notes)}
        )


def compare_systems(systems: Sequence[System]) -> Comparison:
    """Each later system minus the first. The tests on one test set and protocol are corrected for their number."""
    first, *later = systems
    rows, matched = [], set()
    for cell in sorted(first.cells, key=lambda cell: cell[0] != first.main):
        others = [(system, key) for system in later if (key := _counterpart(cell, first, system))]
        matched |= {(system.name, each) for system, key in others for each in (cell, key)}
        if others or not later:
            rows += [row | {"family": (*cell[:-1], cell[-1] == CLASSES)} for row in _rows_of_cell(cell, first, others)]
    notes = []
    for system in later:
        if not any(name == system.name for name, _ in matched):
            raise AffectmapError(f"{first.name} and {system.name} scored no labels under one protocol and test set.")
        for owner in (first, system):
            if alone := dict.fromkeys(
                f"{key[2]} on {key[1]}" for key in owner.cells if (system.name, key) not in matched
            ):
                notes.append(f"of {first.name} and {system.name}, only {owner.name} has: {', '.join(alone)}")
    if not rows:
        raise AffectmapError(f"{first.name} scored no utterance that has a label, so there is nothing to compare.")
    table = pd.DataFrame(rows, columns=COLUMNS).fillna({"note": ""})
    table["p_corrected"] = table.groupby("family")["p"].transform(holm)
    is_clear = table["p_corrected"] < 1 - LEVEL
    table["verdict"] = np.select(
        [table["b"].isna(), table["p"].isna(), is_clear & (table["difference"] > 0), is_clear],
        ["", "no test", "better", "worse"],
        "no clear difference",
    )
    return Comparison(table, notes)
