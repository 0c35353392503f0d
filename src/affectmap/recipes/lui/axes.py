"""The three axes of a user's recording."""

from affectmap.audio.cutting import Piece
from affectmap.corpora.corpus import Utterance
from affectmap.extractors.catalogue import find_extractor
from affectmap.extractors.lfpc.measures import BOUNDED_RSD, PRODUCT, RSD
from affectmap.prediction.batch import Analysis
from affectmap.prediction.embedding import embedding_analysis
from affectmap.recipes.lui.valence import AXES, ValenceRule

MEASURES = {"rsd": RSD, "bounded_rsd": BOUNDED_RSD, "lfpc_ps": PRODUCT}
COLUMNS = ["file", *AXES, *MEASURES, "start", "end", "status", "reason"]


def axes_analysis() -> Analysis[dict[str, float]]:
    extractor = find_extractor("lfpc")
    measure, rule = embedding_analysis(extractor, "fp32"), ValenceRule.load(extractor.folder / "valence.json")

    def analysis(piece: Piece, utterance: Utterance) -> dict[str, float]:
        vector = measure(piece, utterance)
        axes = dict(zip(AXES, rule.axes(vector[None])[0].tolist(), strict=True))
        return axes | {name: float(vector[index]) for name, index in MEASURES.items()}

    return analysis
