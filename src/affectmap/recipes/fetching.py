"""Fetching beforehand all that a recipe needs, since its jobs may run where there is no network."""

from typing import Any

from affectmap.corpora.catalogue import CORPORA
from affectmap.corpora.download import fetch_corpus
from affectmap.extractors.catalogue import choose_engine, find_extractor
from affectmap.extractors.protocol import Extractor
from affectmap.kaldi.binaries import find_kaldi
from affectmap.recipes.catalogue import KINDS
from affectmap.recipes.settings import load_recipe


def fetch_tools(kind: str, settings: dict[str, Any], extractor: Extractor | None, engine: str) -> None:
    if extractor:
        extractor.prepare(choose_engine(extractor, engine))
    KINDS[kind].install(settings)
    if engine == "kaldi":
        find_kaldi()


def fetch_for(name: str, extractor: str | None, engine: str, *, with_corpora: bool) -> None:
    _, kind, settings, _ = load_recipe(name)
    extractor = extractor or settings["experiment"].get("extractor")
    fetch_tools(kind, settings, find_extractor(extractor) if extractor else None, engine)
    for corpus in KINDS[kind].downloads(settings) if with_corpora else ():
        if corpus in CORPORA and CORPORA[corpus].download:
            fetch_corpus(corpus)
