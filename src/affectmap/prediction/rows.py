"""The rows that prediction gives."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from affectmap.audio.source import UnusableAudio
from affectmap.corpora.corpus import UNKNOWN_SPEAKER, Utterance
from affectmap.prediction.batch import Result
from affectmap.scale import DIMENSIONS

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
INTERVALS = [f"{dimension}_{side}" for dimension in DIMENSIONS for side in ("low", "high")]
RELATIVE = [f"relative_{dimension}" for dimension in DIMENSIONS]
COLUMNS = [
    "file",
    "start",
    "end",
    *DIMENSIONS,
    "speech_seconds",
    "status",
    "reason",
    "speaker",
    "utterance",
    *INTERVALS,
    "unfamiliar",
    "channel",
]
TEXT_COLUMNS = ("file", "status", "reason", "speaker", "utterance")


def row_of(result: Result[Mapping[str, Any]], utterance: Utterance) -> Row:
    """A value that is unknown is left out."""
    row: Row = {
        "file": f"{utterance.file} |" if utterance.is_pipe else utterance.file,
        "start": result.start,
        "end": result.end,
        "status": "ok",
        "reason": "",
        "speaker": "" if utterance.speaker == UNKNOWN_SPEAKER else utterance.speaker,
        "utterance": utterance.id,
        "channel": result.channel,
    }
    if not isinstance(fault := result.value, UnusableAudio):
        return row | dict(fault)
    row |= {"status": fault.status, "reason": str(fault)}
    return row | {"speech_seconds": 0.0} if fault.status == "no_speech" else row


def as_table(rows: Iterable[Row], columns: Sequence[str]) -> "pd.DataFrame":
    import pandas as pd

    special = {"unfamiliar": "boolean", "channel": "Int64"}
    types = {name: special.get(name, "float64") for name in columns if name not in TEXT_COLUMNS}
    return pd.DataFrame(list(rows), columns=list(columns)).astype(types)
