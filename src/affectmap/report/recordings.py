"""The picture and the page for a user's own recordings."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from affectmap import __version__
from affectmap.corpora.catalogue import title_of
from affectmap.files import atomic_file, write_text
from affectmap.regression.model_folder import ModelFolder
from affectmap.report.document import DOTS_PER_INCH, Document
from affectmap.report.figures import frame_the_plane, panels
from affectmap.report.page import explorer, render_page
from affectmap.report.style import DIMENSION_COLOURS, PLAIN
from affectmap.scale import DIMENSIONS

MOST_LABELLED_POINTS = 12
MOST_TIMELINES = 6
MOST_TABLE_ROWS = 500


def _name(file: str) -> str:
    return Path(file).name.encode(errors="replace").decode()


def _timelines(rows: pd.DataFrame) -> Figure:
    by_file = rows.groupby("file", sort=False)
    figure, all_axes = panels(by_file.ngroups, columns=1, size=(8, 2.6), legend_width=1.4)
    for axes, (file, part) in zip(all_axes, by_file, strict=True):
        part = part.sort_values("start")
        for dimension in DIMENSIONS:
            style = {"color": DIMENSION_COLOURS[dimension], "marker": "." if len(part) < 200 else "", "linewidth": 1}
            axes.plot((part["start"] + part["end"]) / 2, part[dimension], label=dimension, **style)  # type: ignore[arg-type]
        axes.set(ylim=(0.9, 5.1), xlabel="seconds", ylabel="score", title=_name(str(file)))
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def _map(rows: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, size=(5.5, 5.5), legend_width=0)
    few = len(rows) <= MOST_LABELLED_POINTS
    axes.scatter(rows["valence"], rows["activation"], s=36 if few else 10, color=PLAIN, alpha=0.6, linewidths=0)
    for row in rows.itertuples() if few else ():
        axes.annotate(
            _name(row.file), (row.valence, row.activation), xytext=(5, 3), textcoords="offset points", fontsize=8
        )
    frame_the_plane(axes, f"{len(rows)} scored")
    return figure


def write_plot(rows: pd.DataFrame, path: Path) -> None:
    """Timelines where a few files were all cut into parts, else the map."""
    parts = rows["file"].value_counts()
    is_timeline = 0 < len(parts) <= MOST_TIMELINES and parts.min() > 1
    figure = _timelines(rows) if is_timeline else _map(rows[rows["status"] == "ok"])
    with atomic_file(path) as draft:
        figure.savefig(draft, dpi=DOTS_PER_INCH)


def write_report(rows: pd.DataFrame, path: Path, model: ModelFolder, *, embed_audio: bool, channel: int | None) -> None:
    document = Document("Recordings in emotional space")
    if model.synthetic:
        document.paragraph("This model was trained on synthetic speech. Its scores are not results.", is_warning=True)
    is_ok, in_parts = rows["status"] == "ok", rows["file"].duplicated(keep=False)
    document.paragraph(
        f"{is_ok.sum()} of {len(rows)} files or windows were scored. Activation runs from calm (1) to "
        "excited (5), valence "
        "from negative to positive, and dominance from weak to strong. They say how a voice sounds, "
        "not what a person feels."
    )
    times = rows["start"].map(" at {:g} s".format).where(in_parts, "")
    points = rows.assign(label=rows["file"].map(_name) + times)[rows["start"].notna()]
    filters = ["file", "speaker"] if (rows["speaker"] != "").any() else ["file"]
    scored_or_silent = points if not embed_audio else points[points["status"] == "ok"]
    document.blocks.append(
        explorer(
            scored_or_silent,
            filters,
            path.parent,
            embed_audio=embed_audio,
            timeline=bool(in_parts.any()),
            channel=channel,
        )
    )
    by_file = rows[is_ok].groupby(filters, sort=False)
    means = (
        by_file[list(DIMENSIONS)]
        .mean()
        .assign(rows=by_file.size(), unfamiliar=by_file["unfamiliar"].sum())
        .reset_index()
    )
    document.heading("Scores")
    caption = "Mean scores, the rows behind them, and how many of those sound unlike the model's training speech."
    document.table("scores", caption + _cut_short(means), means.head(MOST_TABLE_ROWS), decimals=2)
    if len(skipped := rows.loc[~is_ok, ["file", "start", "end", "status", "reason"]]):
        document.heading("Not scored")
        document.table(
            "skipped", f"Each with its reason.{_cut_short(skipped)}", skipped.head(MOST_TABLE_ROWS), decimals=2
        )
    document.heading("How it was made")
    document.paragraph(
        f"affectmap {__version__}; the extractor {model.extractor.name} ({model.extractor.checksum}); "
        f"{model.regressor_name} trained on {', '.join(map(title_of, model.training_corpora))}."
    )
    write_text(path, render_page(document, path.parent).encode(errors="replace").decode())


def _cut_short(table: pd.DataFrame) -> str:
    return (
        f" The first {MOST_TABLE_ROWS} of {len(table)}; the CSV output has all." if len(table) > MOST_TABLE_ROWS else ""
    )
