"""One colour and one marker for each emotion, in every figure and page."""

from collections.abc import Iterable
from itertools import cycle

from affectmap.corpora.emotions import EMOTIONS

# Okabe and Ito's palette, then Tol's muted one. Both are made for colour-blind readers.
COLOURS = {
    "angry": "#D55E00",
    "happy": "#E69F00",
    "neutral": "#555555",
    "sad": "#0072B2",
    "fearful": "#CC79A7",
    "disgusted": "#009E73",
    "surprised": "#DDCC77",
    "bored": "#56B4E9",
    "calm": "#44AA99",
    "excited": "#882255",
    "frustrated": "#661100",
    "anxious": "#AA4499",
    "contemptuous": "#999933",
    "apologetic": "#332288",
    "assertive": "#CC6677",
    "concerned": "#6699CC",
    "encouraging": "#117733",
    "monotone": "#000000",
}
OTHER = "#999999"
PLAIN = "#0072B2"
DIMENSION_COLOURS = {"activation": "#AA3377", "valence": "#1F7A2E", "dominance": "#2B6CB8"}
SERIES = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#999933", "#661100", "#555555")
MARKERS = "osD^vP*Xph<>"


def in_usual_order(labels: Iterable[str]) -> list[str]:
    """The emotions that have names here, then a user's own labels, then no label."""
    present = set(labels)
    return [name for name in (*EMOTIONS, *sorted(present - {*EMOTIONS, ""}), "") if name in present]


def colour_of(emotion: str) -> str:
    return COLOURS.get(emotion, OTHER)


def colours_of(labels: Iterable[str]) -> dict[str, str]:
    """An emotion keeps its own colour. Other labels, such as speakers, share out those that are left."""
    labels = list(labels)
    taken = {COLOURS[label] for label in labels if label in COLOURS}
    spare = cycle([colour for colour in SERIES if colour not in taken] or SERIES)
    return {label: colour_of(label) if label in (*EMOTIONS, "") else next(spare) for label in labels}
