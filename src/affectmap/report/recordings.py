"""The page for a user's own recordings."""

from pathlib import Path

import pandas as pd

from affectmap import __version__
from affectmap.corpora.catalogue import title_of
from affectmap.prediction.results.summary import summarise
from affectmap.prediction.rows import COLUMNS, PERSON, RELATIVE
from affectmap.regression.model_folder import ModelFolder
from affectmap.report.blocks import Headline
from affectmap.report.document import Document
from affectmap.report.explorer import explorer, scores_in
from affectmap.report.names import short_names, with_short_names
from affectmap.report.recording_figures import recordings_map, timelines
from affectmap.scale import HIGHEST, LOWEST

MOST_TABLE_ROWS = 500
LABELS = ["speaker", "channel", "status", "text", "reason"]
ENDS = {"activation": ("calm", "excited"), "valence": ("negative", "positive"), "dominance": ("weak", "strong")}


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _means(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """What `--summary` gives, for the scored rows that agree in `keys`."""
    scored = rows[rows["status"] == "ok"]
    listed = scored.astype(object).where(scored.notna(), None).to_dict("records")
    return pd.DataFrame(summarise((row | {PERSON: tuple(row[key] for key in keys)} for row in listed), "speaker"))


def _summary(document: Document, rows: pd.DataFrame, model: ModelFolder) -> None:
    scored, headlines = rows[rows["status"] == "ok"], []
    means, measures = _means(rows, []), scores_in(rows)
    # Scores that are relative to each speaker's own mean have a mean of zero, which says nothing.
    is_relative = any(abs(means[each.column][0]) > 1e-6 for each in measures if each.column in RELATIVE)
    for column, limits, *_ in (each for each in measures if (each.column in RELATIVE) == is_relative):
        mean = means[column][0]
        (low, high), (least, most) = limits or (LOWEST, HIGHEST), ENDS[column.removeprefix("relative_")]
        scale = f"− is toward {least}\n+ is toward {most}" if is_relative else f"1 is {least}\n5 is {most}"
        value = f"{mean:+z.2f}" if is_relative else f"{mean:.2f}"
        headlines.append(Headline(column.replace("_", " "), value, scale, (mean - low) / (high - low)))
    faults = rows.loc[rows["status"] != "ok", "status"].value_counts()
    unfamiliar = int(scored["unfamiliar"].sum())
    facts = {
        "Scored": f"{len(scored):,} of {_count(len(rows), 'row')}, from {_count(rows['file'].nunique(), 'recording')}.",
        "Not scored": ", ".join(f"{count:,} {status}" for status, count in faults.items()),
        "Unfamiliar": f"{_count(unfamiliar, 'row')} unlike the model's training speech. Trust those less."
        * bool(unfamiliar),
        "Model": f"The extractor {model.extractor.name} ({model.extractor.checksum}), and {model.regressor_name} "
        f"trained on {', '.join(map(title_of, model.training_corpora))}; affectmap {__version__}.",
    }
    caption = (
        "Means over all speech. They say how a voice sounds, not what a person feels."
        if headlines
        else "Nothing could be scored."
    )
    document.summary(caption, headlines, facts)


def _means_table(document: Document, rows: pd.DataFrame) -> None:
    scored = rows[rows["status"] == "ok"]
    keys = ["file"] * bool(scored["file"].duplicated().any()) + ["speaker"] * bool((scored["speaker"] != "").any())
    if (scored.groupby("file")["channel"].nunique() > 1).any():
        keys.append("channel")
    if not keys or not 1 < len(scored[keys].drop_duplicates()) <= MOST_TABLE_ROWS:
        return
    counts = {"speech_seconds": "speech, s", "rows": "rows", "unfamiliar_rows": "unfamiliar"}
    table = _means(rows, keys)[[*keys, *(measure.column for measure in scores_in(rows)), *counts]]
    document.heading("Means")
    caption = "Scores weighted by the time of speech, the rows behind them, and how many of those are unfamiliar."
    document.table("means", caption, table.rename(columns=lambda name: counts.get(name, name.replace("_", " "))), 2)


def _unscored_table(document: Document, rows: pd.DataFrame) -> None:
    unscored = rows[rows["status"] != "ok"]
    table = unscored.groupby(["file", "status", "reason"], sort=False).size().reset_index(name="rows")
    cut = f" These are the first {MOST_TABLE_ROWS} of {len(table):,}." * (len(table) > MOST_TABLE_ROWS)
    document.heading("Not scored")
    document.table("skipped", f"The rows with no score, and why.{cut}", table.head(MOST_TABLE_ROWS))


def write_report(rows: pd.DataFrame, path: Path, model: ModelFolder, *, embed_audio: bool) -> None:
    names = short_names(rows["file"].unique())
    document = Document(f"{next(iter(names.values())) if len(names) == 1 else 'Recordings'} in emotional space")
    if model.synthetic:
        document.paragraph("This model was trained on synthetic speech. Its scores are not results.", is_warning=True)
    _summary(document, rows, model)
    if measures := scores_in(rows):
        document.heading("Explore")
        carried = [name for name in rows if name not in (*COLUMNS, *RELATIVE)]
        noted = rows.assign(status=rows["status"].mask(rows["unfamiliar"].fillna(False), "unfamiliar"))
        labels = [*LABELS[:-1], *carried, "reason", "utterance"]
        document.add(explorer(noted, measures, labels, path, embed_audio=embed_audio, how_to_embed="--embed-audio"))
        if figure := timelines(rows):
            document.picture("timeline", "The timelines.", figure, in_page=False)
        document.picture("map", "The map.", recordings_map(rows), in_page=False)
    named = with_short_names(rows)
    _means_table(document, named)
    _unscored_table(document, named)
    document.save_page(path)
