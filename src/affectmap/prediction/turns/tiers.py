"""Turns on tiers: Praat's TextGrid, ELAN, and Audacity's labels."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from affectmap.corpora.table import parse_number
from affectmap.errors import AffectmapError, unknown
from affectmap.files import read_text
from affectmap.prediction.turns.turn import Turn, TurnList

if TYPE_CHECKING:
    from pympi import Eaf

LONGEST_NAME_WORDS, LONGEST_NAME_LETTERS = 5, 50
QUOTED_OR_ODD_NUMBER = re.compile(r'"[^"]*"|(?<!\S)(-[\d.]+(?:e[-+]?\d+)?|[\d.]+e[-+]?\d+)(?!\S)')
SPEAKER_TIER = re.compile(r"speakers?|spkr?|diari[sz]ation", re.IGNORECASE)


class Tier(NamedTuple):
    name: str
    turns: list[Turn]  # each with its label as its text
    participant: str = ""
    is_dependent: bool = False  # it annotates another tier, as a translation does


def could_be_a_name(label: str) -> bool:
    return 0 < len(label.split()) <= LONGEST_NAME_WORDS and len(label) <= LONGEST_NAME_LETTERS


def labels_are_speakers(tier: Tier, *, has_others: bool = False) -> bool:
    uses = Counter(turn.text for turn in tier.turns if turn.text)
    sentences = sum(count for label, count in uses.items() if not could_be_a_name(label))
    if tier.participant or 10 * sentences > uses.total():
        return False
    if SPEAKER_TIER.fullmatch(tier.name):
        return True
    # One speaker's tier among others may well say 'speech' throughout.
    return 2 * sum(count for count in uses.values() if count > 1) > uses.total() and len(uses) > has_others


def _turns_on(tiers: list[Tier], wanted: Sequence[str], path: Path) -> list[Turn]:
    names = [tier.name for tier in tiers]
    for name in wanted:
        if name not in names:
            raise AffectmapError(f"{path}: {unknown('tier', name, names)}")
    usual = [tier for tier in tiers if not tier.is_dependent]
    chosen = [tier for tier in tiers if tier.name in wanted] if wanted else usual
    chosen = [tier for tier in chosen if tier.turns]
    by_label = len(chosen) == 1 and labels_are_speakers(chosen[0], has_others=len(usual) > 1)
    for tier in chosen:
        for turn in tier.turns:
            turn.speaker, turn.text = (turn.text, "") if by_label else (tier.participant or tier.name, turn.text)
    return sorted((turn for tier in chosen for turn in tier.turns), key=lambda turn: turn.start)


def _praat_text(data: bytes) -> str:
    """Praat writes UTF-16 with a byte order mark, UTF-8 or Latin-1, as its preferences say."""
    if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)):
        return data.decode("utf-16")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("latin-1")


def read_textgrid(path: Path, wanted: Sequence[str]) -> TurnList:
    from pympi import TextGrid

    data, grid = path.read_bytes(), TextGrid(xmax=0)
    try:
        if not data.startswith(b"ooBinaryFile"):
            # The library would read 5e-05 as 5, and drop a minus. A recording has nothing before 0.
            data = QUOTED_OR_ODD_NUMBER.sub(
                lambda found: f"{max(0.0, float(found[1])):.9f}" if found[1] else found[0], _praat_text(data)
            ).encode()
        grid.from_file(io.BytesIO(data), "utf-8")
    except Exception:  # it raises whatever its first wrong step does
        raise AffectmapError(f"{path} is not a whole TextGrid. Open it in Praat, and save it as a text file.") from None
    tiers = [
        Tier(
            tier.name,
            [
                Turn(text=label.strip()).between(start, end, f"{path}, tier '{tier.name}', interval {number}")
                for number, (start, end, label) in enumerate(tier.intervals, 1)
                if label.strip()
            ],
        )
        for tier in grid.tiers
        if tier.tier_type == "IntervalTier"
    ]
    return TurnList(_turns_on(tiers, wanted, path))


def _elan_turn(document: "Eaf", key: str, label: str, path: Path) -> Turn:
    """An annotation that refers to another has that one's times."""
    aligned = key
    for _ in document.tiers:  # no chain is longer, unless it is a loop
        own_times, references = document.tiers[document.annotations[aligned]][:2]
        if aligned not in references:
            break
        aligned = references[aligned][0]
    start, end = (document.timeslots[slot] for slot in own_times[aligned][:2])
    seconds = (None if time is None else time / 1000 for time in (start, end))
    return Turn(text=label.strip()).between(next(seconds), next(seconds), f"{path}, annotation {key}")


def read_elan(path: Path, wanted: Sequence[str]) -> TurnList:
    from pympi import Eaf

    try:
        document, tiers = Eaf(str(path.absolute()), suppress_version_warning=True), []
        for name, (aligned, referring, about, _) in document.tiers.items():
            is_dependent = "PARENT_REF" in about
            labels = {key: each[2] for key, each in aligned.items()} | {key: each[1] for key, each in referring.items()}
            is_read = name in wanted or not is_dependent
            turns = [_elan_turn(document, key, label, path) for key, label in labels.items()] if is_read else []
            tiers.append(Tier(name, turns, about.get("PARTICIPANT", "").strip(), is_dependent))
        offsets = {
            PureWindowsPath(unquote(media["MEDIA_URL"])).name: int(media.get("TIME_ORIGIN", 0)) / 1000
            for media in document.media_descriptors
        }
    except OSError:
        raise
    except Exception:  # the library raises the base class itself
        raise AffectmapError(f"{path} is not a whole ELAN file. Open it in ELAN, and save it again.") from None
    return TurnList(_turns_on(tiers, wanted, path), offsets)


def read_labels(path: Path) -> TurnList:
    """Audacity's label track. A line that starts with a backslash gives the frequencies of the label above it."""
    turns = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip() and not line.startswith("\\"):
            start, end, label, *_ = *line.split(maxsplit=2), "", ""
            turn = Turn(text=label.strip())
            turns.append(turn.between(parse_number(start), parse_number(end), f"{path}, line {number}"))
    return TurnList(_turns_on([Tier("", turns)], (), path))
