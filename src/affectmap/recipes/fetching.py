"""Fetching beforehand all that a recipe needs, for machines that have no network."""

from affectmap.corpora.catalogue import CORPORA
from affectmap.corpora.download import fetch_corpus
from affectmap.extractors.catalogue import find_extractor
from affectmap.extractors.extras import require_torch
from affectmap.extractors.whisper.weights import fetch_weights
from affectmap.kaldi.binaries import find_kaldi
from affectmap.recipes.settings import load_settings


def fetch_for(recipe: str, extractor_name: str | None, engine: str, *, with_corpora: bool) -> None:
    settings = load_settings(recipe)
    whisper = settings.get("teacher")
    if name := extractor_name or settings["experiment"].get("extractor"):
        extractor = find_extractor(name)
        whisper = extractor.settings if extractor.kind == "whisper" else whisper
    if whisper:
        require_torch(install=True)
        fetch_weights(whisper)
    if engine == "kaldi":
        find_kaldi()
    for corpus in (*settings["experiment"].get("fetch", []), *settings.get("corpora", {}).values()):
        if with_corpora and corpus in CORPORA and CORPORA[corpus].download:
            fetch_corpus(corpus)
