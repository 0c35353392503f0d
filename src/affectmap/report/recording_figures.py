"""The still pictures of a user's own recordings: their timelines, or their map."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from affectmap.files import atomic_file
from affectmap.report.explorer import Measure, colour_of_measure, scores_in
from affectmap.report.figures import panels, save_figure
from affectmap.report.names import short_names
from affectmap.report.style import PLAIN, colours_of

MOST_LABELLED_POINTS = 12
MOST_LANES = 12
MOST_COLOURED_SPEAKERS = 10
TOUCHING_SECONDS = 0.02
LANE = ["file", "speaker", "channel"]


def _with_lanes(rows: pd.DataFrame) -> pd.DataFrame:
    """The scored rows, each with the name of its recording, speaker and channel."""
    names = short_names(rows["file"].unique())
    rows = rows[rows["status"] == "ok"]
    has_channels = rows.groupby("file")["channel"].transform("nunique") > 1
    lanes = [
        ", ".join(filter(None, [names[file], speaker, f"channel {channel}" if is_named else ""]))
        for file, speaker, channel, is_named in rows[LANE].assign(is_named=has_channels).itertuples(index=False)
    ]
    return rows.assign(lane=lanes, name=rows["file"].map(names))


def _scale(axes: Axes, side: str, measure: Measure) -> None:
    low, high = measure.limits or (0, 1)
    axes.set(**{f"{side}lim": (low - 0.1, high + 0.1), f"{side}ticks": np.arange(low, high + 1)})
    (axes.axvline if side == "x" else axes.axhline)((low + high) / 2, color="0.88", linewidth=0.8, zorder=0)


def steps(rows: pd.DataFrame, column: str) -> tuple[list[float], list[float]]:
    """A level for as long as each row lasts, broken wherever nothing was scored. Overlapping windows meet halfway."""
    times: list[float] = []
    scores: list[float] = []
    for start, end, score in rows.sort_values(["start", "end"])[["start", "end", column]].itertuples(index=False):
        if times and start <= times[-1] + TOUCHING_SECONDS and end >= times[-1]:
            start = times[-1] = max((start + times[-1]) / 2, times[-2])
        elif times:
            times.append(np.nan)
            scores.append(np.nan)
        times += [start, end]
        scores += [score, score]
    return times, scores


def timelines(rows: pd.DataFrame) -> Figure | None:
    """A panel for each speaker of each recording, if they are few and some recording has several rows."""
    scored, measures = _with_lanes(rows), [measure for measure in scores_in(rows) if measure.leads]
    lanes = scored.groupby("lane", sort=False)
    if not (rows["file"].duplicated().any() and 0 < lanes.ngroups <= MOST_LANES):
        return None
    figure, all_axes = panels(lanes.ngroups, columns=1, size=(8, 2.1), legend_width=1.6)
    ends = rows.groupby("file")["end"].max()
    for axes, (title, lane) in zip(all_axes, lanes, strict=True):
        for column, *_ in measures:
            style = {"color": colour_of_measure(column), "linewidth": 1.5, "solid_capstyle": "round"}
            axes.plot(*steps(lane, column), label=column.replace("_", " "), **style)  # type: ignore[arg-type]
        _scale(axes, "y", measures[0])
        axes.set(xlim=(0, ends[lane["file"].iloc[0]]), ylabel="score")
        axes.set_title(str(title), fontsize=10, loc="left")
    all_axes[-1].set(xlabel="seconds")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def recordings_map(rows: pd.DataFrame) -> Figure:
    scored, measures = _with_lanes(rows), [measure for measure in scores_in(rows) if measure.leads]
    measures = measures or [Measure("activation"), Measure("valence")]
    up, across = measures[0], measures[1 % len(measures)]
    speakers = list(scored["speaker"].unique())
    palette = colours_of(speakers) if 1 < len(speakers) <= MOST_COLOURED_SPEAKERS else {}
    figure, (axes,) = panels(1, size=(5.5, 5.5), legend_width=1.4 if palette else 0)
    is_few = len(scored) <= MOST_LABELLED_POINTS
    style = {"s": 36 if is_few else 10, "alpha": 0.6, "linewidths": 0, "rasterized": len(scored) > 2000}
    drawn = [
        axes.scatter(part[across.column], part[up.column], color=palette.get(str(speaker), PLAIN), **style)  # type: ignore[arg-type]
        for speaker, part in (scored.groupby("speaker", sort=False) if palette else [("", scored)])
    ]
    for name, x, y in scored[["name", across.column, up.column]].itertuples(index=False) if is_few else ():
        axes.annotate(name, (x, y), xytext=(5, 3), textcoords="offset points", fontsize=8)
    _scale(axes, "x", across)
    _scale(axes, "y", up)
    axes.set(xlabel=across.column.replace("_", " "), ylabel=up.column.replace("_", " "), aspect="equal")
    axes.set_title(f"{len(scored):,} scored", fontsize=10)
    if palette:
        figure.legend(drawn, [name or "unknown" for name in palette], loc="outside right center", frameon=False)
    return figure


def write_plot(rows: pd.DataFrame, path: Path) -> None:
    with atomic_file(path) as draft:
        save_figure(timelines(rows) or recordings_map(rows), draft)
