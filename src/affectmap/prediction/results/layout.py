"""From outcomes to the table that a user asked for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Final, Literal

from affectmap.errors import unknown
from affectmap.prediction.inputs import Input
from affectmap.prediction.results.summary import GROUPS, relative_to_own_mean, summarise
from affectmap.prediction.rows import (
    COLUMNS,
    PERSON,
    RELATIVE,
    SUMMARY_COLUMNS,
    Outcome,
    Row,
    carried_columns,
    labels_of,
)

OWN_MEAN: Final = "speaker"
Origin = Mapping[str, float] | Literal["speaker"] | None


class Layout:
    def __init__(
        self, inputs: Sequence[Input], model: Row, origin: Origin, summary: str | None, *, channels_apart: bool
    ) -> None:
        if summary is not None and summary not in GROUPS:
            raise unknown("summary", str(summary), GROUPS)
        self.inputs, self._model, self._origin, self._summary = inputs, model, origin, summary
        self._channels_apart = channels_apart
        self._carried = carried_columns(inputs)
        added = [*(RELATIVE if origin else ()), *self._carried.values()]
        self.columns = COLUMNS + added
        self.final_columns = SUMMARY_COLUMNS + added if summary else self.columns

    def row(self, position: int, outcome: Outcome) -> Row:
        source = self.inputs[position]
        row = labels_of(source) | outcome | self._model
        row |= {column: source.extras.get(heading, "") for heading, column in self._carried.items()}
        # Where nobody is named, each channel of each recording stands for a speaker.
        file = row["file"] if source.speaker_is_local or not row["speaker"] else None
        row[PERSON] = file, row["speaker"], row["channel"] if self._channels_apart or not row["speaker"] else None
        if isinstance(self._origin, Mapping):
            row |= {f"relative_{name}": row[name] - zero for name, zero in self._origin.items() if name in row}
        return row

    def rows(self, outcomes: Iterable[tuple[int, Outcome]]) -> Iterator[Row]:
        """They come as the outcomes do, unless each speaker's own mean has to be known first."""
        rows = (self.row(*each) for each in outcomes)
        yield from relative_to_own_mean(rows) if self._origin == OWN_MEAN else rows

    def summarised(self, rows: Iterable[Row]) -> Iterable[Row]:
        return summarise(rows, self._summary, list(self._carried.values())) if self._summary else rows
