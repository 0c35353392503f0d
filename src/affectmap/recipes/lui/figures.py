"""The counterparts of Lui's Figures 1 to 3."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from affectmap.report.figures import emotion_legend, panels
from affectmap.report.style import colour_of, in_usual_order


def mean_axes(clips: pd.DataFrame, across: str, up: str) -> Figure:
    figure, (axes,) = panels(1, size=(5, 4))
    for emotion, rows in clips.groupby("emotion"):
        means, spreads = rows[[across, up]].mean(), rows[[across, up]].std()
        colour = colour_of(str(emotion))
        axes.errorbar(
            means[across], means[up], xerr=spreads[across], yerr=spreads[up], color=colour, alpha=0.35, linewidth=1
        )
        axes.plot(*means, "o", color=colour, markersize=10, markeredgecolor="white")
    axes.set(xlabel=across, ylabel=up)
    emotion_legend(figure, in_usual_order(clips["emotion"]))
    return figure


def product_distribution(clips: pd.DataFrame, emotions: Sequence[str]) -> Figure:
    figure, (axes,) = panels(1, size=(6, 4), legend_width=0)
    for position, emotion in enumerate(emotions):
        values = clips.loc[clips["emotion"] == emotion, "lfpc_ps"]
        axes.scatter(position + np.linspace(-0.25, 0.25, len(values)), values, s=14, color=colour_of(emotion))
        axes.hlines(values.mean(), position - 0.35, position + 0.35, color="black")
    axes.set(xticks=range(len(emotions)), xticklabels=emotions, ylabel="LFPC_ps", yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.tick_params(which="minor", labelleft=False)
    return figure
