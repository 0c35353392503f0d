"""Reading a manifest: a user's own table of recordings and labels."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from affectmap.audio.source import is_audio_name
from affectmap.corpora.corpus import UNKNOWN_SPEAKER, Corpus, Utterance
from affectmap.corpora.emotions import class_named, review_own_classes
from affectmap.corpora.ratings import RATER_WORDS, RatingColumns, names_a_dimension
from affectmap.corpora.spelling import UNKNOWN_WORDS, OneSpelling
from affectmap.corpora.table import WORKBOOK_SUFFIXES, Row, Sheet, read_sheet
from affectmap.corpora.times import TimeColumns, role_of
from affectmap.errors import AffectmapError

MANIFEST = "manifest.csv"
MANIFEST_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES, ".txt", ".lst", ".list")
HEADINGS = {
    "file": "filename file_name path filepath file_path audio_filepath audio_file audio_path wav_path",
    "speaker": "speaker_id speakerid speaker_name spk spk_id spkr spkrid",
    "rater": " ".join(f"{word} {word}_id {word}id" for word in RATER_WORDS),
    "emotion": "",
    "scale": "",
    "channel": "",
    "sex": "gender",
    "language": "",
    "text": "sentence transcript transcription",
    "group": "",
    "split": "",
}
COLUMN_OF = {heading: column for column, others in HEADINGS.items() for heading in (column, *others.split())}
PLACE_COLUMNS = {"file", "channel", "speaker", "text"}  # what prediction itself uses, beside the times
SPLITS = dict.fromkeys(("train", "training", "dev", "devel", "development", "val", "valid", "validation"), "train")
SPLITS |= dict.fromkeys(("test", "testing", "eval", "evaluation"), "test")
SEXES = {"f": "f", "female": "f", "woman": "f", "w": "f", "m": "m", "male": "m", "man": "m"}


def column_of(heading: str) -> str | None:
    """Times and ratings keep their headings, which also give a unit, a rater or a scale."""
    return COLUMN_OF.get(heading) or (heading if role_of(heading) or names_a_dimension(heading) else None)


def read_timed_sheet(path: Path) -> Sheet:
    """A table with a manifest's headings that needs a start, but no file."""
    return read_sheet(path, "start", column_of, lambda column: role_of(column) in ("start", "offset"))


def other_columns(sheet: Sheet, used: Iterable[str]) -> dict[str, str]:
    """The columns outside `used`, by their headings as written, or numbered where those repeat."""
    others: dict[str, str] = {}
    used = set(used)
    for column, heading in sheet.headings.items():
        if column not in used:
            others[column if heading in others else heading] = column
    return others


def read_manifest(path: Path, *, with_ratings: bool = True) -> Corpus:
    """Read `path`, with one utterance for all the rows of a clip.

    Prediction passes `with_ratings=False`, since labels that it never uses should not stop it. Each row is then an
    utterance, and its labels are among its extras.
    """
    sheet = read_sheet(path, "file", column_of)
    if not sheet.rows:
        raise AffectmapError(f"{path} lists no recordings. Add one row for each, under the header.")
    times, ratings = TimeColumns(sheet), RatingColumns(sheet) if with_ratings else None
    others = other_columns(sheet, times.names | (ratings.names | HEADINGS.keys() if ratings else PLACE_COLUMNS))
    speakers, groups, languages = OneSpelling(), OneSpelling(), OneSpelling()
    corpus = Corpus()
    for row in sheet.rows:
        utterance = Utterance(
            _locate(row),
            speakers(row["speaker"]) or UNKNOWN_SPEAKER,
            class_named(row["emotion"]),
            sex=SEXES.get(row["sex"].lower(), ""),
            language=languages(row["language"]),
            text=row["text"],
            group=groups(row["group"]) if row.has("group") else "",
            channel=channel_of(row),
            extras={heading: row[column] for heading, column in others.items()},
        )
        utterance.start, utterance.end = times.of(row)
        if utterance.end is not None and utterance.end <= utterance.start:
            raise row.fault(
                "end", f"{utterance.end:g} is not after the start, {utterance.start:g}. Both are in seconds."
            )
        corpus.utterances.append(utterance)
    for kind, spellings in (("speaker", speakers), ("group", groups)):
        if merged := spellings.merged():
            corpus.notes.append(f"taken as one {kind} each: {_some(merged)}")
    if ratings:
        _join_rows(corpus, sheet, ratings)
        review_own_classes(corpus)
    return corpus


def _some(items: Sequence[object], most: int = 10) -> str:
    return ", ".join(map(str, items[:most])) + (f" and {len(items) - most} more" if len(items) > most else "")


def on_disk(path: str) -> str:
    """`path` as the file system spells it: a name typed on one system is often stored decomposed on another."""
    if path.isascii() or os.path.lexists(path):
        return path
    found = Path()
    for part in Path(path).parts:
        forms = (found / unicodedata.normalize(form, part) for form in ("NFC", "NFD"))
        found = next(filter(os.path.lexists, (found / part, *forms)), found / part)
    return str(found) if os.path.lexists(found) else path


def _locate(row: Row) -> str:
    if not row["file"]:
        raise row.fault("file", "it is empty. Name the recording, or delete the row.")
    if "\n" in row["file"]:
        raise row.fault("file", "it runs over several lines. Look for a quote that is never closed.")
    folder = os.path.dirname(row.path)  # noqa: PTH120 (several times faster on a million rows)
    written = os.path.join(folder, row["file"])  # noqa: PTH118
    if "\\" in row["file"] and not os.path.lexists(written):
        written = str(Path(folder, row["file"].replace("\\", "/")))
    return on_disk(written if ".." in written else os.path.normpath(written))


def channel_of(row: Row) -> int | None:
    if (channel := row.number("channel")) is not None and (channel < 1 or channel % 1):
        raise row.fault("channel", f"{channel:g} is not a channel. The first, or left, is 1.")
    return None if channel is None else int(channel)


def _split_of(row: Row) -> str:
    if row.has("split") and not (split := SPLITS.get(row["split"].lower().rstrip("0123456789_- "), "")):
        raise row.fault("split", f"'{row['split']}' is not train, dev or test. Use 'group' for folds.")
    return split if row.has("split") else ""


def _join_rows(corpus: Corpus, sheet: Sheet, ratings: RatingColumns) -> None:
    """Make one utterance of the rows that list the same clip."""
    clips = defaultdict(list)
    for row, utterance in zip(sheet.rows, corpus.utterances, strict=True):
        utterance.split = _split_of(row)
        is_remark = len(row.cells) == 1 and not is_audio_name(row["file"])  # it is reported later, as a missing file
        if not row.has("speaker") and not is_remark:
            utterance.speaker = ""
        elif row["speaker"].lower() in UNKNOWN_WORDS:
            utterance.speaker = UNKNOWN_SPEAKER
        clips[os.path.normpath(utterance.file), utterance.span, utterance.channel].append((row, utterance))
    corpus.utterances, raters = [], OneSpelling()
    for listings in clips.values():
        corpus.utterances.append(utterance := _joined_labels(listings))
        _add_ratings(corpus, utterance, [(row, raters(row["rater"]), ratings.of(row)) for row, _ in listings])
    blank = [listings[0][0].line for listings in clips.values() if not listings[0][1].speaker]
    if blank and any(row.has("speaker") for row in sheet.rows):
        raise AffectmapError(
            f"{sheet.path}, column 'speaker': it is empty in line{'s' * (len(blank) > 1)} {_some(blank)}, so those "
            "rows cannot be kept apart from their speaker's others. Fill in every row (merged cells leave all but "
            f"the first empty), or write '{UNKNOWN_SPEAKER}' where nobody knows."
        )
    for utterance in corpus.utterances if blank else ():
        utterance.speaker = UNKNOWN_SPEAKER


def _conflict(first: Row, row: Row, column: str, advice: str) -> AffectmapError:
    return row.fault(column, f"line {first.line} lists the same clip with another value. {advice}")


def _joined_labels(listings: list[tuple[Row, Utterance]]) -> Utterance:
    """A label may stand in any of a clip's rows. Raters may differ on the emotion, which then goes to the vote."""
    (first, utterance), *later = listings
    for row, repeat in later:
        for label in ("speaker", "group", "split", "sex", "language", "text", "emotion"):
            known, given = getattr(utterance, label), getattr(repeat, label)
            if not known:
                setattr(utterance, label, given)
            elif given and given != known and label != "text" and not (label == "emotion" and row["rater"]):
                raise _conflict(first, row, label, "Correct one of them.")
    if later:
        votes = Counter(filter(None, (class_named(row["emotion"]) for row, _ in listings))).most_common(2)
        utterance.emotion = votes[0][0] if votes and (len(votes) == 1 or votes[0][1] > votes[1][1]) else ""
    return utterance


def _add_ratings(
    corpus: Corpus, utterance: Utterance, rows: list[tuple[Row, str, dict[str, dict[str, float]]]]
) -> None:
    """Each rater counts once: one who rated the clip twice gives the mean of both."""
    given: dict[str, dict[str, list[float]]] = {}
    for row, row_rater, by_column in rows:
        for column_rater, ratings in by_column.items():
            for dimension, rating in ratings.items():
                earlier = given.setdefault("/".join(filter(None, (row_rater, column_rater))), {}).setdefault(
                    dimension, []
                )
                if earlier and not row_rater and rating != earlier[0]:
                    raise _conflict(rows[0][0], row, dimension, "Say who rated each in a 'rater' column, or keep one.")
                earlier.append(rating)
        if row is not rows[0][0] and not row_rater:
            if by_column and rows[0][1]:
                raise row.fault(
                    "rater", f"it is empty, but line {rows[0][0].line} names one for this clip. Fill it in."
                )
            corpus.skip(utterance.file, f"line {row.line} repeats line {rows[0][0].line}; it counts once", "duplicate")
    utterance.set_ratings(
        {rater: {name: fmean(values) for name, values in own.items()} for rater, own in given.items()}
    )
