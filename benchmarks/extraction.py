"""affectmap embed with a full-size network, against Kaldi's stock command lines on the same cores; memory."""

import resource
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import kaldiio
import numpy as np

from affectmap.extraction.workers import read_wav, write_wav
from affectmap.extractors.catalogue import find_extractor
from affectmap.places import usable_cores
from benchmarks.inputs import conditioned, long_files, short_clips, stereo_48k
from benchmarks.limit import limits, rates
from benchmarks.measure import Cost, Ratio, benchmark, parser, row, timed
from tests.support.commands import AFFECTMAP
from tests.support.stock import make_stock_folder, stock_extraction

SHAPES = {"short": short_clips, "stereo": stereo_48k, "long": long_files}


def prepared(audio: Path, folder: Path) -> dict[str, Path]:
    """The peer gets a head start: its audio is conditioned beforehand, and it neither dithers nor compresses."""
    folder.mkdir()
    for path in audio.iterdir():
        for samples in conditioned([str(path)], normalise=False):
            write_wav(folder / path.name, samples)
    return {path.stem: path for path in sorted(folder.iterdir())}


def stock(model: Path, wavs: dict[str, Path], folder: Path) -> tuple[Cost, dict[str, np.ndarray]]:
    def cpu_seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cores, started, spent = usable_cores(), time.perf_counter(), cpu_seconds()
    parts = {folder / f"job{job}": dict(list(wavs.items())[job::cores]) for job in range(min(cores, len(wavs)))}
    with ThreadPoolExecutor(cores) as pool:
        results = list(pool.map(lambda job: stock_extraction(model, parts[job], job), parts))
    cost = Cost(time.perf_counter() - started, np.nan, cpu_seconds() - spent)
    return cost, {key: vector for result in results for key, vector in result.items()}


def agreement(found: np.ndarray, wanted: np.ndarray) -> str:
    if found.tobytes() == wanted.tobytes():
        return "byte-identical"
    error = (np.linalg.norm(found - wanted, axis=1) / np.linalg.norm(wanted, axis=1)).max()
    found, wanted = found - wanted.mean(axis=0), wanted - wanted.mean(axis=0)
    cosines = (found * wanted).sum(axis=1) / np.linalg.norm(found, axis=1) / np.linalg.norm(wanted, axis=1)
    return f"relative error up to {error:.1e}; median centred cosine {np.median(cosines):.4f}"


parser.add_argument("--shape", action="append", choices=[*SHAPES, "memory"], help="default: all")
parser.add_argument("--every", type=int, default=1, help="take only every Nth short clip")
parser.add_argument("--native-only", action="store_true", help="leave out --engine kaldi")
with benchmark() as (corpora, scratch):
    options, model = parser.parse_args(), make_stock_folder(scratch / "model")
    SHAPES["short"] = partial(short_clips, every=options.every)
    shapes = options.shape or [*SHAPES, "memory"]
    engines = [("kaldi", "fp32")] * (not options.native_only) + [("native", "fp32"), ("native", "fast")]
    embed = [*AFFECTMAP, "embed", "--out", scratch / "out", "--extractor"]
    print(rates())
    row("input", "engine", "stock's CPU s", "our CPU s", "the limit", "ratio", "peak MB", "agreement")
    for shape in (shape for shape in shapes if shape in SHAPES):
        audio = SHAPES[shape](corpora, scratch / shape)
        wavs = prepared(audio, scratch / f"{shape}-prepared")
        peer, wanted = stock(model, wavs, scratch / f"{shape}-stock")
        least = limits(find_extractor(model), map(read_wav, wavs.values()))
        for engine, precision in engines:
            ours = timed(*embed, model, "--engine", engine, "--precision", precision, audio)
            found = dict(kaldiio.load_ark(str(scratch / "out/xvector.ark")))
            verdict = agreement(*(np.stack([vectors[key] for key in wanted]) for vectors in (found, wanted)))
            seconds = peer.cpu_seconds, ours.cpu_seconds, least[precision]
            row(shape, f"{engine} {precision}", *seconds, Ratio.of(peer, ours), round(ours.megabytes), verdict)
    if "memory" in shapes:
        audio = long_files(corpora, scratch / "memory", count=1, hours=3)
        row("one file of three hours", "CPU s", "peak MB")
        for name, extractor in {"full-size": model, "tuned": "tuned"}.items():
            cost = timed(*embed, extractor, audio)
            row(name, cost.cpu_seconds, round(cost.megabytes))
