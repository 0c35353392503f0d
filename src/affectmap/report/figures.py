"""Figures of the activation-valence plane."""

import warnings
from collections.abc import Mapping, Sequence

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from affectmap.corpora.catalogue import title_of
from affectmap.corpora.emotions import PAPER_EMOTIONS
from affectmap.report.style import MARKERS, PLAIN, colour_of, in_usual_order

LOWEST_CONTOUR = 0.3  # as in the paper
MOST_POINTS_FOR_A_DENSITY = 1500
FEWEST_POINTS_FOR_A_DENSITY = 5

matplotlib.rcParams["text.parse_math"] = False  # a name with $ in it is text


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
        Line2D([], [], color=colour_of(name), marker="o", linestyle="", label=name or "no class") for name in emotions
    ]
    figure.legend(handles=[*handles, *extra], loc="outside right center", frameon=False, fontsize=9)


def _mark_centroid(axes: Axes, rows: pd.DataFrame, emotion: str) -> None:
    centre = rows["valence"].mean(), rows["activation"].mean()
    axes.plot(*centre, "o", color=colour_of(emotion), markersize=9, markeredgecolor="white", zorder=5)


def scatter_map(groups: Mapping[str, pd.DataFrame]) -> Figure:
    figure, all_axes = panels(len(groups))
    emotions = in_usual_order(pd.concat(rows["emotion"] for rows in groups.values()))
    for axes, (title, rows) in zip(all_axes, groups.items(), strict=True):
        colours = rows["emotion"].map(colour_of) if emotions != [""] else PLAIN
        axes.scatter(
            rows["valence"], rows["activation"], s=7, c=colours, alpha=0.5, linewidths=0, rasterized=len(rows) > 2000
        )
        for emotion, part in rows[rows["emotion"] != ""].groupby("emotion"):
            _mark_centroid(axes, part, str(emotion))
        frame_the_plane(axes, title)
    if emotions != [""]:
        emotion_legend(figure, emotions)
    return figure


def clouds(groups: Mapping[str, pd.DataFrame]) -> Figure:
    """Density contours and centroids of the paper's four emotions, or of all where a corpus has none of them."""
    import seaborn

    figure, all_axes = panels(len(groups))
    shown: set[str] = set()
    for axes, (title, rows) in zip(all_axes, groups.items(), strict=True):
        emotions = in_usual_order(set(rows["emotion"]) & set(PAPER_EMOTIONS) or rows["emotion"])
        shown.update(emotions)
        for emotion in emotions:
            part = rows[rows["emotion"] == emotion]
            sample = part.sample(min(len(part), MOST_POINTS_FOR_A_DENSITY), random_state=0)
            if len(sample) < FEWEST_POINTS_FOR_A_DENSITY:
                axes.scatter(sample["valence"], sample["activation"], s=8, color=colour_of(emotion))
            else:
                with warnings.catch_warnings(action="ignore"):  # ratings that are all alike have no density
                    seaborn.kdeplot(
                        x=sample["valence"].to_numpy(), y=sample["activation"].to_numpy(), ax=axes, gridsize=60,
                        thresh=LOWEST_CONTOUR, levels=5, color=colour_of(emotion), linewidths=0.9,
                    )  # fmt: skip
            _mark_centroid(axes, part, emotion)
        frame_the_plane(axes, title)
    emotion_legend(figure, in_usual_order(shown))
    return figure


def centroid_map(centroids: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, size=(4.6, 4.6), legend_width=2)
    shapes = []
    for index, (corpus, rows) in enumerate(centroids.groupby("corpus", sort=False)):
        marker, label = MARKERS[index % len(MARKERS)], title_of(str(corpus)) + (" (seen)" if rows["seen"].any() else "")
        axes.scatter(
            rows["valence"],
            rows["activation"],
            s=70,
            c=rows["emotion"].map(colour_of),
            marker=marker,
            edgecolors="white",
        )
        shapes.append(Line2D([], [], color="black", marker=marker, markerfacecolor="none", linestyle="", label=label))
    frame_the_plane(axes)
    emotion_legend(figure, in_usual_order(centroids["emotion"]), shapes)
    return figure
