"""The names of emotions, and the other spellings that people use for them."""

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
_NAME_OF = {word: name for name, others in SYNONYMS.items() for word in (name, *others.split())}


def emotion_named(label: str) -> str | None:
    return _NAME_OF.get(label.strip().lower())


def codes(listing: str) -> dict[str, str]:
    """A corpus's label map, written as 'W=angry L=bored'."""
    return dict(pair.split("=") for pair in listing.split())
