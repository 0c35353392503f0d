"""affectmap embed with a full-size network, against Kaldi's stock command lines on the same cores."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kaldi_io
import numpy as np

from affectmap.audio.condition import condition
from affectmap.audio.cutting import read_whole
from affectmap.audio.source import Recording
from affectmap.extraction.workers import write_wav
from affectmap.places import usable_cores
from benchmarks.inputs import SHAPES
from benchmarks.measure import benchmark, python, row, timed
from tests.support.commands import AFFECTMAP
from tests.support.stock import make_stock_folder, stock_extraction

IN_PYTHON = """import affectmap, pathlib
affectmap.Embedder(sys.argv[1], precision=sys.argv[2]).transform(sorted(pathlib.Path(sys.argv[3]).iterdir()))"""


def stock(model: Path, audio: Path, folder: Path) -> tuple[float, dict[str, np.ndarray]]:
    """The peer gets a head start: its audio is conditioned beforehand, and it neither dithers nor compresses."""
    folder.mkdir()
    wavs = {path.stem: folder / path.name for path in sorted(audio.iterdir())}
    for path in wavs.values():
        write_wav(path, condition(read_whole(Recording(str(audio / path.name))), normalise=False).samples)
    cores, started = usable_cores(), time.perf_counter()
    parts = {folder / f"job{job}": dict(list(wavs.items())[job::cores]) for job in range(min(cores, len(wavs)))}
    with ThreadPoolExecutor(cores) as pool:
        results = list(pool.map(lambda job: stock_extraction(model, parts[job], job), parts))
    return time.perf_counter() - started, {key: vector for result in results for key, vector in result.items()}


def agreement(found: np.ndarray, wanted: np.ndarray) -> str:
    if found.tobytes() == wanted.tobytes():
        return "byte-identical"
    error = (np.linalg.norm(found - wanted, axis=1) / np.linalg.norm(wanted, axis=1)).max()
    found, wanted = found - wanted.mean(axis=0), wanted - wanted.mean(axis=0)
    cosines = (found * wanted).sum(axis=1) / np.linalg.norm(found, axis=1) / np.linalg.norm(wanted, axis=1)
    return f"relative error up to {error:.1e}; median centred cosine {np.median(cosines):.4f}"


with benchmark() as (corpora, scratch):
    model = make_stock_folder(scratch / "model")
    row("input", "engine", "stock s", "command s", "ratio", "Python ratio", "agreement")
    for number, (shape, make) in enumerate(SHAPES.items()):
        audio = make(corpora, scratch / f"audio{number}")
        peer, wanted = stock(model, audio, scratch / f"stock{number}")
        for engine, precision in (("kaldi", "fp32"), ("native", "fp32"), ("native", "fast")):
            options = ["--extractor", model, "--engine", engine, "--precision", precision, "--out", scratch / "out"]
            ours = timed(*AFFECTMAP, "embed", *options, audio).seconds
            found = dict(kaldi_io.read_vec_flt_ark(str(scratch / "out/xvector.ark")))
            in_python = peer / python(IN_PYTHON, model, precision, audio).seconds if engine == "native" else ""
            verdict = agreement(*(np.stack([vectors[key] for key in wanted]) for vectors in (found, wanted)))
            row(shape, f"{engine} {precision}", peer, ours, peer / ours, in_python, verdict)
