"""From a table of rows to the data of the page's linked views. templates/data.js reads it."""

import base64
import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
import pandas as pd

from affectmap.audio.source import Recording, Span
from affectmap.errors import AffectmapError, say
from affectmap.files import digest
from affectmap.report import sound
from affectmap.report.blocks import Explorer
from affectmap.report.names import folder_hider, short_names, with_short_names
from affectmap.report.style import DIMENSION_COLOURS, PLAIN, SERIES, colours_of, in_usual_order
from affectmap.scale import DIMENSIONS, HIGHEST, LOWEST

MOST_EMBEDDED_CLIPS, MOST_EMBEDDED_HOURS = 10_000, 12
MOST_CHOICES = 2000  # in a filter; the search box finds the values of a column with more
MOST_COLOURS = 24
MOST_DECODED_SECONDS = 30 * 3600  # for waveforms; the timelines of later recordings go without
FEW_RECORDINGS = 200  # on a page with a timeline and no more than these, one of a single row has a waveform too
MOST_PEAKS = 1_000_000  # in all of a page's waveforms; beyond it they get coarser
ALWAYS_FILTERS = ("corpus", "emotion", "predicted", "speaker", "channel", "status")
NEVER_FILTERS = ("text", "reason", "utterance")
RECIPE_REMEDY = "embed_audio = true under [report]"


class Measure(NamedTuple):
    """A column of numbers that can be an axis. With no `limits`, the axis fits its values."""

    column: str
    limits: tuple[float, float] | None = (LOWEST, HIGHEST)
    decimals: int = 2
    leads: bool = True  # shown in the timeline and the player, and not only offered


def scores_in(rows: pd.DataFrame) -> list[Measure]:
    """The dimensions that have scores. Relative scores lead where there are any."""
    absolute = [name for name in DIMENSIONS if name in rows and rows[name].notna().any()]
    relative = [f"relative_{name}" for name in absolute if f"relative_{name}" in rows]
    relative = [name for name in relative if rows[name].notna().any()]
    ends = [end for name in relative for end in interval_of(rows, name) or (rows[name],)]
    reach = float(np.ceil(max([1, *(end.abs().max() for end in ends)])))
    return [Measure(name, (-reach, reach)) for name in relative] + [Measure(n, leads=not relative) for n in absolute]


def interval_of(rows: pd.DataFrame, column: str) -> tuple[pd.Series, pd.Series] | None:
    """A relative score's interval moves with it."""
    name = column.removeprefix("relative_")
    if f"{name}_low" not in rows or rows[f"{name}_low"].isna().all():
        return None
    shift = rows[column] - rows[name]
    return rows[f"{name}_low"] + shift, rows[f"{name}_high"] + shift


def colour_of_measure(column: str) -> str:
    return DIMENSION_COLOURS.get(column.removeprefix("relative_"), PLAIN)


def _numbers(values: pd.Series, decimals: int) -> list[float | None]:
    return [None if value != value else value for value in values.to_numpy(float).round(decimals).tolist()]


def _measure(rows: pd.DataFrame, measure: Measure) -> dict[str, Any]:
    column, decimals = measure.column, measure.decimals
    low, high = interval_of(rows, column) or (None, None)
    rated = rows.select_dtypes("number").get(f"rated_{column}")
    series = {"values": rows[column], "low": low, "high": high, "rated": rated}
    return {
        "name": column.replace("_", " "),
        "limits": measure.limits or (float(rows[column].min()), float(rows[column].max())),
        "decimals": decimals,
        "leads": measure.leads,
        "colour": colour_of_measure(column),
        **{key: _numbers(each, decimals) for key, each in series.items() if each is not None and each.notna().any()},
    }


def _naturally(text: str) -> list[Any]:
    """take2 comes before take10."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"([0-9]{1,18})", text.casefold()))]


def _labels(name: str, values: pd.Series) -> dict[str, Any]:
    """A column of text, as its distinct values in sorted order and each row's place among them."""
    distinct = values.unique().tolist()
    names = in_usual_order(distinct) if name == "emotion" else sorted(distinct, key=_naturally)
    repeats = name in ALWAYS_FILTERS or (name not in NEVER_FILTERS and 2 * len(names) <= len(values))
    filters = repeats and 1 < len(names) <= MOST_CHOICES
    return {
        "name": name,
        "names": names,
        "codes": pd.Index(names, dtype=object).get_indexer(values).tolist(),
        "filters": filters,
        "colours": list(colours_of(names).values()) if filters and len(names) <= MOST_COLOURS else None,
    }


def _is_file(file: str) -> bool:
    return file not in ("", "-") and os.path.isfile(file)  # noqa: PTH113 (a pipe's command may be too long for a name)


def channels_folder(page: Path) -> Path:
    return page.with_name(f"{page.stem}_channels")


class Audio:
    """What the page needs to draw and play each recording. `rows` has `file`, `start`, `end` and `channel`."""

    def __init__(self, rows: pd.DataFrame, page: Path) -> None:
        self.rows, self.folder = rows, page.parent.resolve()
        self.copies_folder = self.folder / channels_folder(page).name
        places = rows.groupby("file", sort=False).indices
        self.places = {file: own for file, own in places.items() if _is_file(Recording(file).place[0])}
        self.channels = rows["channel"].to_numpy()
        self.copies: dict[str, Callable[[Path], None]] = {}

    def link(self, file: str | Path) -> str:
        return quote(os.fsencode(os.path.relpath(file, self.folder)))

    def clips(self) -> dict[int, bytes]:
        spans = [
            Span(start, None if np.isnan(end) else end) for start, end in self.rows[["start", "end"]].to_numpy(float)
        ]
        found = {}
        for file, places in self.places.items():
            own = [int(place) for place in places if not np.isnan(spans[place].start)]
            for index, clip in sound.clips(file, [spans[place] for place in own], self.channels[own].tolist()):
                found[own[index]] = clip
        return found

    def _copy(self, file: str, channel: int, outline: sound.Outline) -> str:
        name = f"{digest(self.link(file))}-channel{channel}.flac"
        self.copies[name] = partial(sound.copy_channel, file, channel, float(outline.peaks[:, channel - 1].max()))
        return self.link(self.copies_folder / name)

    def recordings(self, *, linked: bool) -> dict[str, dict[str, Any]]:
        """A waveform for each recording of several rows, and links to the channels that must be heard alone."""
        found: dict[str, dict[str, Any]] = {}
        outlines, decoded = {}, 0.0
        draws_all = len(self.places) <= FEW_RECORDINGS and self.rows["file"].duplicated().any()
        for file, places in self.places.items():
            channels = sorted(set(self.channels[places].tolist()))
            is_drawn = (len(places) > 1 or draws_all) and decoded < MOST_DECODED_SECONDS
            if not (is_drawn or (linked and any(channels))):
                continue
            if not (outline := sound.outline(file, unless_mono=not is_drawn)):
                continue
            channels = [channel for channel in channels if channel <= outline.peaks.shape[1]]
            apart = [channel for channel in channels if linked and channel and outline.drowns(channel)]
            found[file] = {"copies": {channel: self._copy(file, channel, outline) for channel in apart}}
            if is_drawn:
                outlines[file] = outline, [channel for channel in channels if channel] or [0]
                decoded += len(outline.peaks) * outline.step
        pooled = 1 + sum(len(outline.peaks) * len(channels) for outline, channels in outlines.values()) // MOST_PEAKS
        for file, (outline, channels) in outlines.items():
            waves = {channel: base64.b64encode(outline.drawn(channel, pooled)).decode() for channel in channels}
            found[file] |= {"waves": waves, "step": outline.step * pooled}
        if self.copies:
            say(f"affectmap: to play one channel at a time, the page links to copies in {self.copies_folder.name}/")
        return found


def _refuse_too_much_audio(rows: pd.DataFrame, how_to_embed: str) -> None:
    hours = (rows["end"] - rows["start"]).sum() / 3600
    if len(rows) > MOST_EMBEDDED_CLIPS or hours > MOST_EMBEDDED_HOURS:
        raise AffectmapError(
            f"a page holds the audio of {MOST_EMBEDDED_CLIPS:,} rows and {MOST_EMBEDDED_HOURS} hours at most, and "
            f"these are {len(rows):,} rows and {hours:.1f} hours. Leave out {how_to_embed}, and it links to the audio."
        )


def explorer(
    rows: pd.DataFrame,
    measures: Sequence[Measure],
    labels: Sequence[str],
    page: Path,
    *,
    embed_audio: bool,
    how_to_embed: str = RECIPE_REMEDY,
) -> Explorer:
    """`rows` has a `file`, and may have `start`, `end`, `channel` and `unfamiliar`.

    The first measure is the map's upright axis, and the second lies across. `labels` names the columns of text to
    show, where `rows` has them. Links to audio are relative to `page`.
    """
    defaults = {"start": 0.0, "end": np.nan, "channel": 0, "unfamiliar": False}
    rows = rows.assign(**{name: value for name, value in defaults.items() if name not in rows}).reset_index(drop=True)
    if embed_audio:
        _refuse_too_much_audio(rows, how_to_embed)
    rows["channel"] = pd.to_numeric(rows["channel"], errors="coerce").fillna(0).astype(int)
    names = short_names(rows["file"].unique())
    files = sorted(names, key=lambda file: _naturally(names[file]))
    hide = folder_hider(page.parent) if embed_audio else str

    def texts(column: str) -> pd.Series:
        values = (with_short_names(rows) if column == "reason" else rows)[column].astype(object).fillna("").map(str)
        if column == "channel":  # where all are the first, there is nothing to tell
            return values.where((rows["channel"] > 0) & (rows["channel"].max() > 1), "")
        return values if column == "text" else values.map(hide)

    # An utterance's id may be made from its file's path.
    shown = [texts(name) for name in labels if name in rows and not (embed_audio and name == "utterance")]
    audio = Audio(rows, page)
    recordings = audio.recordings(linked=not embed_audio)
    data = {
        "files": {
            "names": [names[file] for file in files],
            "codes": pd.Index(files, dtype=object).get_indexer(rows["file"]).tolist(),
            "colours": list(colours_of(files).values()) if len(files) <= len(SERIES) else None,
            "links": [audio.link(file) if not embed_audio and _is_file(file) else None for file in files],
            "sounds": {code: recordings[file] for code, file in enumerate(files) if file in recordings},
        },
        "start": _numbers(rows["start"], 3),
        "end": _numbers(rows["end"], 3),
        "channel": rows["channel"].tolist(),
        "unfamiliar": rows["unfamiliar"].fillna(False).astype(int).tolist(),
        "measures": [_measure(rows, measure) for measure in measures],
        "labels": [_labels(str(values.name), values) for values in shown if (values != "").any()],
        "plain": PLAIN,
        "howToEmbed": how_to_embed,
    }
    return Explorer(data, audio.clips() if embed_audio else None, audio.copies)
