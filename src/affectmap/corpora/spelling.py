"""When two spellings name the same speaker, group or sentence."""

import re
import unicodedata
from collections import defaultdict

from affectmap.corpora.table import NO_VALUE

UNKNOWN_WORDS = {"unknown", "unk", "?", "??", "???"}
INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))


def id_key(text: str) -> str:
    """What is left of an id without case, Unicode form, padding and leading zeros. Keys sort in natural order."""
    plain = unicodedata.normalize("NFKC", text).translate(INVISIBLE).casefold().strip().removeprefix("'")
    plain = re.sub(r"^(\d+)[.,]0+$", r"\1", plain)
    plain = re.sub(r"(?<=\d)[\s_-]+(?=\d)", "/", plain)  # 1_2 is not 12
    return re.sub(r"\d+", lambda digits: digits[0].lstrip("0").zfill(20), re.sub(r"[\s_-]+", "", plain)) or plain


def sentence_key(text: str) -> str:
    return id_key(re.sub(r"[!?¿¡\"“”„«»'’…;:]|[.,](?!\d)", "", text))


def names_nobody(text: str) -> bool:
    return (word := text.strip().lower()) in NO_VALUE or word in UNKNOWN_WORDS


class OneSpelling:
    """Gives each id in its first spelling. Taken as two, 'Anna' and 'anna' would land on both sides of a split."""

    def __init__(self) -> None:
        self._usual: dict[str, str] = {}
        self._spellings: dict[str, list[str]] = defaultdict(list)

    def __call__(self, text: str) -> str:
        if text not in self._usual:
            spellings = self._spellings[id_key(text)]
            spellings.append(unicodedata.normalize("NFC", text))
            self._usual[text] = spellings[0]
        return self._usual[text]

    def merged(self) -> list[str]:
        distinct = (dict.fromkeys(spellings) for spellings in self._spellings.values())
        return [" = ".join(f"'{each}'" for each in spellings) for spellings in distinct if len(spellings) > 1]
