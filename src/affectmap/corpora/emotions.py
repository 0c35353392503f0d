"""The names of emotions, and the other spellings that people use for them."""

import difflib
import unicodedata
from collections import Counter
from functools import lru_cache

from affectmap.corpora.corpus import Corpus
from affectmap.corpora.spelling import names_nobody

SYNONYMS = {
    "angry": "anger ang angriness mad",
    "happy": "happiness hap joy joyful",
    "neutral": "neu neutrality",
    "sad": "sadness",
    "fearful": "fear fea afraid scared",
    "disgusted": "disgust dis",
    "surprised": "surprise sur",
    "bored": "boredom bor",
    "calm": "calmness",
    "excited": "excitement exc",
    "frustrated": "frustration fru",
    "anxious": "anxiety",
    "contemptuous": "contempt",
    "apologetic": "",
    "assertive": "",
    "concerned": "",
    "encouraging": "",
    "monotone": "",
    "other": "oth",
}
EMOTIONS = tuple(SYNONYMS)
PAPER_EMOTIONS = ("angry", "happy", "neutral", "sad")
NO_AGREEMENT = "xxx"
MOST_ROWS_OF_A_SLIP = 2
_NAME_OF = {word: name for name, others in SYNONYMS.items() for word in (name, *others.split())}


def emotion_named(label: str) -> str | None:
    return _NAME_OF.get(label.strip().lower())


@lru_cache(maxsize=4096)
def class_named(label: str) -> str:
    """The usual name of a known emotion, else the user's own label in one spelling. It is empty for no class."""
    own = " ".join(unicodedata.normalize("NFC", label).casefold().split())
    return "" if names_nobody(own) or own == NO_AGREEMENT else emotion_named(own) or own


def review_own_classes(corpus: Corpus) -> None:
    """Report the labels that are not known emotions. A rare one that is nearly another is a slip, and no class."""
    counts = Counter(utterance.emotion for utterance in corpus.utterances if utterance.emotion)
    own = {label: count for label, count in counts.most_common() if label not in EMOTIONS}
    likely = [*_NAME_OF, *(label for label in list(own)[:100] if own[label] > MOST_ROWS_OF_A_SLIP)]
    rare = [label for label, count in own.items() if count <= MOST_ROWS_OF_A_SLIP and label.isalpha()]
    slips = {label for label in rare[:1000] if difflib.get_close_matches(label, likely, 1, 0.8)}
    for utterance in corpus.utterances:
        if utterance.emotion in slips:
            utterance.emotion = ""
    for is_slip, fate in ((True, "look misspelt, so their rows have no class"), (False, "are classes of their own")):
        if labels := [f"'{label}' ({count})" for label, count in own.items() if (label in slips) == is_slip]:
            corpus.notes.append(f"these emotion labels {fate}: {', '.join(labels[:20])}")


def codes(listing: str) -> dict[str, str]:
    """A corpus's label map, written as 'W=angry L=bored'."""
    return dict(pair.split("=") for pair in listing.split())
