"""The rows that prediction gives."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from affectmap.audio.source import UnusableAudio
from affectmap.corpora.corpus import UNKNOWN_SPEAKER, Utterance
from affectmap.prediction.batch import Result
from affectmap.prediction.inputs import file_of
from affectmap.scale import DIMENSIONS

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]  # a value that is unknown is left out, or None
Outcome = dict[str, Any]  # the part of a row that comes from the audio alone
INTERVALS = [f"{dimension}_{side}" for dimension in DIMENSIONS for side in ("low", "high")]
RELATIVE = [f"relative_{dimension}" for dimension in DIMENSIONS]
SPREADS = [f"{dimension}_sd" for dimension in DIMENSIONS]
COUNTS = ["files", "rows", "scored_rows", "unfamiliar_rows", "error_rows"]
COLUMNS = [
    *("file", "start", "end", *DIMENSIONS, "speech_seconds", "status", "reason", "speaker", "utterance"),
    *(*INTERVALS, "unfamiliar", "channel", "text", "model", "model_version"),
]
SUMMARY_COLUMNS = [
    *("file", "speaker", "channel", *DIMENSIONS, *SPREADS, "speech_seconds", "talk_seconds", "talk_share"),
    *("status", "reason", *COUNTS, "model", "model_version"),
]
EMBEDDING = "embedding"
PERSON = "\0person"  # never a column: what the rows of one speaker share
TYPES = (
    dict.fromkeys(("start", "end", "speech_seconds", "talk_seconds", "talk_share"), "float64")
    | dict.fromkeys((*DIMENSIONS, *INTERVALS, *RELATIVE, *SPREADS), "float64")
    | dict.fromkeys(("channel", *COUNTS), "Int64")
    | {"unfamiliar": "boolean"}
)


def outcome_of(result: Result[Any]) -> Outcome:
    outcome = {"start": result.start, "end": result.end, "channel": result.channel, "status": "ok", "reason": ""}
    if not isinstance(fault := result.value, UnusableAudio):
        return outcome | dict(fault)
    outcome |= {"status": fault.status, "reason": str(fault)}
    return outcome | {"speech_seconds": 0.0} if fault.status == "no_speech" else outcome


def labels_of(utterance: Utterance) -> Row:
    speaker = "" if utterance.speaker == UNKNOWN_SPEAKER else utterance.speaker
    return {"file": file_of(utterance), "speaker": speaker, "utterance": utterance.id, "text": utterance.text}


def carried_columns(utterances: Iterable[Utterance]) -> dict[str, str]:
    """The column for each other heading of the user's tables. One that is taken gets 'input_' in front."""
    taken, columns = {*COLUMNS, *SUMMARY_COLUMNS, *RELATIVE, EMBEDDING}, dict[str, str]()
    for heading in dict.fromkeys(heading for utterance in utterances for heading in utterance.extras):
        column = f"input_{heading}" if heading.lower() in taken else heading
        while column in columns.values():
            column = f"input_{column}"
        columns[heading] = column
    return columns


def as_table(rows: Iterable[Row], columns: Sequence[str]) -> "pd.DataFrame":
    import pandas as pd

    def column(name: str) -> Any:
        """Typing each column as it is made takes a tenth of the time of DataFrame.astype."""
        values, kind = [row.get(name, np.nan) for row in listed], TYPES.get(name)
        if kind == "float64":
            return np.array(values, float)
        return pd.array(values, kind) if kind else values or np.array([], object)

    listed = list(rows)
    return pd.DataFrame({name: column(name) for name in columns})
