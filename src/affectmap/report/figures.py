"""The still figures that recipes share."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from affectmap.corpora.catalogue import title_of
from affectmap.corpora.emotions import PAPER_EMOTIONS
from affectmap.report.style import DIMENSION_COLOURS, MARKERS, PLAIN, colours_of, in_usual_order

DOTS_PER_INCH = 150
LOWEST_CONTOUR = 0.3  # as in the paper
MOST_POINTS_FOR_A_DENSITY = 1500
FEWEST_POINTS_FOR_A_DENSITY = 5

matplotlib.rcParams["text.parse_math"] = False  # a name with $ in it is text


def save_figure(figure: Figure, target: Path | BinaryIO, form: str | None = None) -> None:
    """A PDF embeds TrueType fonts, since publishers refuse Type 3, and has no date, so that a rerun equals it."""
    form = form or Path(str(target)).suffix[1:].lower()
    with matplotlib.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
        figure.savefig(
            target, format=form, dpi=DOTS_PER_INCH, metadata={"CreationDate": None} if form == "pdf" else None
        )
    figure.set_layout_engine("none")  # it is laid out now, and doing so again takes as long


def rendered(figure: Figure, form: str) -> bytes:
    save_figure(figure, content := io.BytesIO(), form)
    return content.getvalue()


def panels(
    count: int, columns: int = 3, size: tuple[float, float] = (3.3, 3.3), legend_width: float = 1.2
) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = Figure((size[0] * columns + legend_width, size[1] * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def frame_the_plane(axes: Axes, title: str = "") -> None:
    ticks = range(1, 6)
    axes.set(
        xlim=(0.9, 5.1),
        ylim=(0.9, 5.1),
        xticks=ticks,
        yticks=ticks,
        xlabel="valence",
        ylabel="activation",
        aspect="equal",
    )
    axes.set_title(title, fontsize=10)
    axes.axhline(3, color="0.88", linewidth=0.8, zorder=0)
    axes.axvline(3, color="0.88", linewidth=0.8, zorder=0)


def emotion_legend(figure: Figure, emotions: Sequence[str], extra: Sequence[Line2D] = ()) -> None:
    handles = [
        Line2D([], [], color=colour, marker="o", linestyle="", label=name or "no class")
        for name, colour in colours_of(emotions).items()
    ]
    figure.legend(handles=[*handles, *extra], loc="outside right center", frameon=False, fontsize=9)


def _mark_centroid(axes: Axes, rows: pd.DataFrame, colour: str) -> None:
    centre = rows["valence"].mean(), rows["activation"].mean()
    axes.plot(*centre, "o", color=colour, markersize=9, markeredgecolor="white", zorder=5)


def scatter_map(groups: Mapping[str, pd.DataFrame]) -> Figure:
    figure, all_axes = panels(len(groups))
    emotions = in_usual_order(pd.concat(rows["emotion"] for rows in groups.values()))
    palette = colours_of(emotions)
    for axes, (title, rows) in zip(all_axes, groups.items(), strict=True):
        colours = rows["emotion"].map(palette) if emotions != [""] else PLAIN
        axes.scatter(
            rows["valence"], rows["activation"], s=7, c=colours, alpha=0.5, linewidths=0, rasterized=len(rows) > 2000
        )
        for emotion, part in rows[rows["emotion"] != ""].groupby("emotion"):
            _mark_centroid(axes, part, palette[str(emotion)])
        frame_the_plane(axes, title)
    if emotions != [""]:
        emotion_legend(figure, emotions)
    return figure


def clouds(groups: Mapping[str, pd.DataFrame]) -> Figure:
    """Density contours and centroids of the paper's four emotions, or of all where a corpus has none of them."""
    import seaborn

    figure, all_axes = panels(len(groups))
    drawn = {
        title: set(rows["emotion"]) & set(PAPER_EMOTIONS) or set(rows["emotion"]) for title, rows in groups.items()
    }
    palette = colours_of(in_usual_order(set().union(*drawn.values())))
    for axes, (title, rows) in zip(all_axes, groups.items(), strict=True):
        for emotion in in_usual_order(drawn[title]):
            part = rows[rows["emotion"] == emotion]
            sample = part.sample(min(len(part), MOST_POINTS_FOR_A_DENSITY), random_state=0)
            if len(sample) < FEWEST_POINTS_FOR_A_DENSITY:
                axes.scatter(sample["valence"], sample["activation"], s=8, color=palette[emotion])
            else:
                with warnings.catch_warnings(action="ignore"):  # ratings that are all alike have no density
                    seaborn.kdeplot(
                        x=sample["valence"].to_numpy(), y=sample["activation"].to_numpy(), ax=axes, gridsize=60,
                        thresh=LOWEST_CONTOUR, levels=5, color=palette[emotion], linewidths=0.9,
                    )  # fmt: skip
            _mark_centroid(axes, part, palette[emotion])
        frame_the_plane(axes, title)
    emotion_legend(figure, list(palette))
    return figure


def centroid_map(centroids: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, size=(4.6, 4.6), legend_width=2)
    palette, shapes = colours_of(in_usual_order(centroids["emotion"])), []
    for index, (corpus, rows) in enumerate(centroids.groupby("corpus", sort=False)):
        marker, label = MARKERS[index % len(MARKERS)], title_of(str(corpus)) + (" (seen)" if rows["seen"].any() else "")
        axes.scatter(
            rows["valence"],
            rows["activation"],
            s=70,
            c=rows["emotion"].map(palette),
            marker=marker,
            edgecolors="white",
        )
        shapes.append(Line2D([], [], color="black", marker=marker, markerfacecolor="none", linestyle="", label=label))
    frame_the_plane(axes)
    emotion_legend(figure, list(palette), shapes)
    return figure


def confusions(matrices: Mapping[str, pd.DataFrame]) -> Figure:
    figure, all_axes = panels(len(matrices), columns=2, size=(4.3, 4), legend_width=0)
    for axes, (title, matrix) in zip(all_axes, matrices.items(), strict=True):
        most, ticks = matrix.sum(axis=1).max(), range(len(matrix))
        axes.imshow(matrix.to_numpy(float), cmap="Blues", vmin=0, vmax=most)
        for (row, column), count in np.ndenumerate(matrix):
            axes.text(
                column, row, count or "", ha="center", va="center", color="white" if count > most / 2 else "black"
            )
        axes.set_xticks(ticks, matrix.columns, rotation=40, ha="right")
        axes.set(yticks=ticks, yticklabels=matrix.index, title=title, xlabel="answer", ylabel="label")
    return figure


def curves(scores: pd.DataFrame, across: str, measure: str) -> Figure:
    """A line for each dimension, in a band where `scores` has `low` and `high`."""
    figure, (axes,) = panels(1, size=(5.2, 3.4), legend_width=1.4)
    for dimension, rows in scores.groupby("dimension", sort=False):
        colour = DIMENSION_COLOURS.get(str(dimension), PLAIN)
        axes.plot(rows[across], rows[measure], "o-", color=colour, markersize=4, label=dimension)
        if "low" in rows:
            axes.fill_between(rows[across], rows["low"], rows["high"], color=colour, alpha=0.12, linewidth=0)
    axes.set(xlabel=across, ylabel=measure.upper())
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(color="0.92")
    figure.legend(loc="outside right center", frameon=False)
    return figure
