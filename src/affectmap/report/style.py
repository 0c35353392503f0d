"""One colour and one marker for each emotion, in every figure and page."""

from collections.abc import Iterable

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
DIMENSION_COLOURS = {"activation": "#882255", "valence": "#117733", "dominance": "#332288"}
MARKERS = "osD^vP*Xph<>"


def colour_of(emotion: str) -> str:
    return COLOURS.get(emotion, OTHER)


def in_usual_order(emotions: Iterable[str]) -> list[str]:
    present = set(emotions)
    return [name for name in (*EMOTIONS, "") if name in present]
