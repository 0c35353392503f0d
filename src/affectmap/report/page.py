"""A document as one HTML file that needs no network."""

import base64
import io
import os
from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import numpy as np
import pandas as pd
import soundfile

from affectmap.audio.condition import condition
from affectmap.audio.cutting import Piece, cut_spans
from affectmap.audio.source import SAMPLE_RATE, Recording, Span
from affectmap.errors import AffectmapError
from affectmap.report.document import Document, Explorer
from affectmap.report.style import COLOURS, DIMENSION_COLOURS, OTHER, PLAIN
from affectmap.scale import DIMENSIONS

MOST_EMBEDDED_CLIPS = 10_000


def _is_file(file: str) -> bool:
    return file not in ("", "-") and os.path.isfile(file)  # noqa: PTH113 (a pipe's command may be too long for a name)


def _embedded_clips(rows: pd.DataFrame, channel: int | None) -> list[str | None]:
    if len(rows) > MOST_EMBEDDED_CLIPS:
        raise AffectmapError(f"audio can be embedded for {MOST_EMBEDDED_CLIPS:,} clips, not {len(rows):,}. Use links.")
    clips: list[str | None] = [None] * len(rows)
    wanted = defaultdict(list)
    for position, (file, start, end) in enumerate(rows[["file", "start", "end"]].itertuples(index=False)):
        if _is_file(file):
            wanted[file].append((position, Span(start, None if pd.isna(end) else end)))
    for file, cuts in wanted.items():
        for index, piece in cut_spans(Recording(file), [span for _, span in cuts]):
            if isinstance(piece, Piece):
                encoded = io.BytesIO()
                soundfile.write(
                    encoded, condition(piece, normalise=True, channel=channel).samples, SAMPLE_RATE, format="MP3"
                )
                clips[cuts[index][0]] = f"data:audio/mpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
    return clips


def explorer(
    rows: pd.DataFrame,
    filters: Sequence[str],
    folder: Path,
    *,
    embed_audio: bool,
    timeline: bool = False,
    channel: int | None = None,
) -> Explorer:
    """Links to audio are relative to `folder`, where the page will be."""

    def numbers(name: str) -> list[float | None]:
        return [None if np.isnan(value) else value for value in rows[name].to_numpy(float).round(3).tolist()]

    def coded(name: str) -> dict[str, list[Any]]:
        codes, names = pd.factorize(rows[name].astype(object), sort=True)
        return {"codes": codes.tolist(), "names": list(names)}

    columns = {name: coded(name) for name in {*filters, "file", "label"}}
    base = folder.resolve()
    links = [
        quote(os.fsencode(os.path.relpath(file, base))) if _is_file(file) else None for file in columns["file"]["names"]
    ]
    if "file" not in filters:  # a published page need not show where the corpus is kept
        columns["file"]["names"] = []
    data = {
        "numbers": {name: numbers(name) for name in (*DIMENSIONS, "start", "end")},
        "columns": dict(sorted(columns.items())),
        "filters": list(filters),
        "links": links,
        "clips": _embedded_clips(rows, channel) if embed_audio else None,
        "timeline": timeline,
        "colours": COLOURS | DIMENSION_COLOURS | {"other": OTHER, "plain": PLAIN},
    }
    return Explorer(data)


def render_page(document: Document, figures: Path) -> str:
    def embedded_png(name: str) -> str:
        return base64.b64encode((figures / f"{name}.png").read_bytes()).decode()

    templates = files(__package__) / "templates"
    scripts = []
    if any(isinstance(block, Explorer) for block in document.blocks):
        sources = (files("plotly") / "package_data" / "plotly.min.js", templates / "explorer.js")
        scripts = [source.read_text(encoding="utf-8") for source in sources]
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(
        (templates / "page.html").read_text(encoding="utf-8")
    )
    blocks = [(type(block).__name__, block) for block in document.blocks]
    return template.render(title=document.title, blocks=blocks, scripts=scripts, embedded_png=embedded_png)
