"""The CSV files of an experiment's results."""

from pathlib import Path

import pandas as pd

from affectmap.files import write_text
from affectmap.scale import DIMENSIONS
from affectmap.spreadsheet import as_text, from_text

RATINGS = [f"rated_{dimension}" for dimension in DIMENSIONS]
USERS_TEXT = (
    "train test corpus utterance file speaker person rater emotion target_emotion predicted_emotion predicted "
    "sex language text reason claim note"
).split()


def write_csv(path: Path, table: pd.DataFrame) -> None:
    texts = {name: table[name].map(as_text) for name in USERS_TEXT if name in table}
    write_text(path, table.assign(**texts).round(9).to_csv(index=False, lineterminator="\n"))


def read_csv(path: Path) -> pd.DataFrame:
    """Speaker '007' stays '007', and a speaker called 'NA' is not missing."""
    as_written = dict.fromkeys(USERS_TEXT, object)
    table = pd.read_csv(
        path, dtype=as_written, keep_default_na=False, na_values=[""], encoding_errors="surrogateescape"
    )
    return table.assign(**{name: table[name].fillna("").map(from_text) for name in USERS_TEXT if name in table})
