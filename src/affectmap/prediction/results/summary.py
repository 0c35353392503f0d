"""A row for each speaker or file, and scores relative to each speaker's own mean."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from math import fsum, sqrt
from operator import itemgetter
from statistics import fmean
from typing import Any

from affectmap.prediction.rows import PERSON, RELATIVE, Row
from affectmap.scale import DIMENSIONS

GROUPS = {"speaker": itemgetter(PERSON), "file": itemgetter("file")}


def _grouped(rows: Iterable[Row], key: Callable[[Row], Hashable]) -> dict[Hashable, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def _with_score(rows: Iterable[Row], name: str) -> list[Row]:
    return [row for row in rows if row.get(name) is not None and row["speech_seconds"] > 0]


def _mean_and_spread(rows: Sequence[Row], name: str) -> tuple[float, float]:
    values, weights = [row[name] for row in rows], [row["speech_seconds"] for row in rows]
    mean = fmean(values, weights)
    return mean, sqrt(fmean([(value - mean) ** 2 for value in values], weights))


def _new_seconds(rows: Iterable[Row]) -> Iterator[tuple[Row, float]]:
    """Each row with the time that it adds to its speaker's earlier rows, so that overlapping windows count once."""
    for own in _grouped(rows, itemgetter("file", PERSON)).values():
        covered = 0.0
        for row in sorted(own, key=itemgetter("start")):
            yield row, max(row["end"] - max(row["start"], covered), 0.0)
            covered = max(covered, row["end"])


def _talk_seconds(rows: Iterable[Row]) -> float:
    talking = (row for row in rows if row["status"] in ("ok", "too_short") and row["end"] and row["start"] is not None)
    return fsum(seconds for _, seconds in _new_seconds(talking))


def _shared(rows: Sequence[Row], name: str) -> Any:
    values = {row.get(name) for row in rows} - {None}
    return values.pop() if len(values) == 1 else None


def _summary_of(rows: list[Row], talk_in_file: dict[Hashable, float], others: Sequence[str]) -> Row:
    by_status = _grouped(rows, itemgetter("status"))
    scored, errors = by_status["ok"], by_status["error"]
    telling = (scored or errors or by_status["too_short"] or rows)[0]
    files, talk = {row["file"] for row in rows}, _talk_seconds(rows)
    speech = (row["speech_seconds"] * new / (row["end"] - row["start"]) for row, new in _new_seconds(scored))
    summary = {name: _shared(rows, name) for name in ("file", "speaker", "channel", "model", "model_version", *others)}
    summary |= {
        "speech_seconds": fsum(speech),
        "talk_seconds": talk,
        "talk_share": talk / fsum(talk_in_file[file] for file in files) if talk else 0.0,
        "status": telling["status"],
        "reason": (errors or [telling])[0]["reason"],
        "files": len(files),
        "rows": len(rows),
        "scored_rows": len(scored),
        "unfamiliar_rows": sum(bool(row.get("unfamiliar")) for row in scored),
        "error_rows": len(errors),
    }
    for name in (*DIMENSIONS, *RELATIVE):
        if known := _with_score(scored, name):
            summary[name], spread = _mean_and_spread(known, name)
            summary[f"{name}_sd"] = spread if len(known) > 1 else None
    return summary


def summarise(rows: Iterable[Row], by: str, others: Sequence[str] = ()) -> list[Row]:
    """Means and spreads are weighted by speech time. Each of the `others` columns is kept where a group agrees."""
    listed = list(rows)
    talk_in_file = {file: _talk_seconds(own) for file, own in _grouped(listed, GROUPS["file"]).items()}
    return [_summary_of(own, talk_in_file, others) for own in _grouped(listed, GROUPS[by]).values()]


def relative_to_own_mean(rows: Iterable[Row]) -> list[Row]:
    listed = list(rows)
    for own in _grouped(listed, GROUPS["speaker"]).values():
        for name, relative in zip(DIMENSIONS, RELATIVE, strict=True):
            if known := _with_score(own, name):
                mean, _ = _mean_and_spread(known, name)
                for row in known:
                    row[relative] = row[name] - mean
    return listed
