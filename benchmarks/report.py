"""How long a real browser takes to open a report of 30,000 utterances, and to filter it."""

import time

import numpy as np
import pandas as pd

from affectmap.corpora.emotions import EMOTIONS
from affectmap.report.document import Document
from affectmap.report.page import explorer
from affectmap.scale import DIMENSIONS
from benchmarks.measure import benchmark, row
from tests.support.browser import blank_page, show

COUNT = 30_000

with benchmark(corpora=False) as (_, scratch):
    random, names = np.random.default_rng(0), [f"speaker{n % 500}-utterance{n}" for n in range(COUNT)]
    points = pd.DataFrame(random.normal(3, 0.6, (COUNT, 3)), columns=list(DIMENSIONS)).assign(
        label=names, file=names, start=0.0, end=3.0, speaker=[name.partition("-")[0] for name in names],
        corpus=random.choice(list("abc"), COUNT), emotion=random.choice(EMOTIONS[:8], COUNT),
    )  # fmt: skip
    Document("Many", [explorer(points, ["corpus", "emotion", "speaker"], scratch, embed_audio=False)]).save(scratch)
    with blank_page() as (page, faults):
        started = time.perf_counter()
        show(page, scratch / "report.html")
        opened = time.perf_counter()
        assert page.text_content("#shown") == f"{COUNT} shown"
        page.select_option("#filter-corpus", label="a")
        row("s to open, s to filter", opened - started, time.perf_counter() - opened)
    assert not faults, faults
