"""One table and one figure for experiments side by side, on one test set under one protocol."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from affectmap.evaluation.intervals import LEVEL
from affectmap.evaluation.scores import CLASSES
from affectmap.report.blocks import Table
from affectmap.report.style import DIMENSION_COLOURS, PLAIN

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CEILING = "one rater against the others"


def _measure(rows: pd.DataFrame) -> str:
    return "UAR" if (rows["dimension"] == CLASSES).all() else "CCC"


def _scores(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each system and dimension, the first system's included."""
    names = ["system", "dimension", "score", "low", "high"]
    first = rows[["a", "dimension", "score_a", "a_low", "a_high"]].drop_duplicates("dimension").set_axis(names, axis=1)
    later = rows[["b", "dimension", "score_b", "b_low", "b_high"]].dropna(subset="b").set_axis(names, axis=1)
    return pd.concat([first, later])


def _with_interval(score: float, low: float, high: float) -> str:
    return f"{score:z.3f}" + ("" if np.isnan(low) else f" [{low:z.2f}, {high:z.2f}]")


def _p_value(value: float) -> str:
    return "" if np.isnan(value) else "<0.001" if value < 0.001 else f"{value:.3f}"


def _caption(rows: pd.DataFrame, stamp: str) -> str:
    first = rows.iloc[0]
    sentences = [
        f"{_measure(rows)} on {first['test']} ({first['n']} utterances), trained on {first['train']}; "
        f"{first['claim']}; with {LEVEL:.0%} intervals over speakers"
    ]
    if tests := rows["p"].notna().sum():
        corrected = f", corrected for {tests} tests by Holm's method" if tests > 1 else ""
        sentences.append(f"Δ is the difference from {first['a']}, and p its test over speakers{corrected}")
    own = rows[rows["note"] != ""].drop_duplicates(["b", "note"])
    sentences += [f"For {name}: {note}" for name, note in zip(own["b"], own["note"], strict=True)]
    return ". ".join(filter(None, [*sentences, stamp])) + "."


def comparison_table(rows: pd.DataFrame, stamp: str = "") -> Table:
    """`rows` are those of one test set and protocol in `evaluation.compare`'s table."""
    measure, scores = _measure(rows), _scores(rows)
    cells: dict[tuple[str, str], dict[str, str]] = {("", "system"): {name: name for name in scores["system"]}}
    for dimension, own in rows.groupby("dimension", sort=False):
        values = scores[scores["dimension"] == dimension].itertuples()
        cells[dimension, measure] = {row.system: _with_interval(row.score, row.low, row.high) for row in values}
        if own["b"].notna().any():
            cells[dimension, "Δ"] = {row.b: f"{row.difference:+z.3f}" for row in own.itertuples()}
            cells[dimension, "p"] = {row.b: _p_value(row.p_corrected) for row in own.itertuples()}
        if pd.notna(ceiling := own["ceiling"].iloc[0]):
            cells["", "system"][CEILING], cells[dimension, measure][CEILING] = CEILING, f"{ceiling:.3f}"
    return Table.of("comparison", _caption(rows, stamp), pd.DataFrame(cells, index=list(cells["", "system"])))


def comparison_figure(rows: pd.DataFrame, stamp: str = "") -> "Figure":
    from matplotlib.figure import Figure

    scores, first = _scores(rows), rows.iloc[0]
    systems, dimensions = list(scores["system"].unique()), list(scores["dimension"].unique())
    figure = Figure((1.6 + 2.0 * len(dimensions), 1.5 + 0.3 * len(systems)), layout="constrained")
    panels = figure.subplots(1, len(dimensions), sharex=True, sharey=True, squeeze=False)[0]
    for axes, dimension in zip(panels, dimensions, strict=True):
        own, colour = scores[scores["dimension"] == dimension], DIMENSION_COLOURS.get(dimension, PLAIN)
        places = list(map(systems.index, own["system"]))
        axes.hlines(places, own["low"], own["high"], colour)
        axes.plot(own["score"], places, "o", color=colour)
        if pd.notna(ceiling := rows.loc[rows["dimension"] == dimension, "ceiling"].iloc[0]):
            axes.axvline(ceiling, color="0.4", linestyle="--", linewidth=1, label=CEILING)
        axes.set(xlabel=_measure(rows), ylim=(len(systems) - 0.5, -0.5))
        axes.set_title(dimension, fontsize=10)
        axes.grid(axis="x", color="0.92")
    panels[0].set_yticks(range(len(systems)), systems, parse_math=False)
    if (legend := panels[0].get_legend_handles_labels())[0]:
        figure.legend(*legend, loc="outside lower center", frameon=False)
    figure.suptitle(f"{first['test']}: {first['claim']}{stamp and f'. {stamp}'}", fontsize=10, parse_math=False)
    return figure
