"""Every command and recipe, on one clip, on a usual input and on ten times that.

The clips and the interview are made of --speech, which should be speech that no tuning has seen.
"""

import sys
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from affectmap.audio.source import SAMPLE_RATE
from affectmap.corpora.named import audio_files
from affectmap.prediction.adapt import MOST_RATINGS
from affectmap.scale import DIMENSIONS
from benchmarks.inputs import multiplied, samples_of
from benchmarks.measure import Cost, benchmark, parser, row, timed
from tests.support.commands import AFFECTMAP, RUN_SH

USUAL_CLIPS, CLIPS_OF_A_SPEAKER = 150, 15
SIZES = {"one clip": 1, "usual": USUAL_CLIPS, "ten times": 10 * USUAL_CLIPS}
PYTHON = [sys.executable, "-c"]
OPENING = "import affectmap, pathlib, soundfile, sys; model = affectmap.load(); folder = pathlib.Path(sys.argv[1])\n"
EACH_ARRAY = "for path in (folder / 'clips').iterdir(): model.predict(*soundfile.read(path))"
LIVE = """stream = model.stream(16000)
for block in soundfile.blocks(folder / 'interview.wav', 1600, dtype='float32'): stream.push(block)
stream.finish()"""
EMBEDDER = "import affectmap, pathlib, sys; affectmap.Embedder().transform(sorted(pathlib.Path(sys.argv[1]).iterdir()))"


def lay_out(speech: Path, count: int, folder: Path) -> float:
    """Clips with a manifest of random ratings, and the same clips as one interview with its turns. Returns seconds."""
    (folder / "clips").mkdir(parents=True)
    random, rated, turns = np.random.default_rng(0), [], []
    files = islice(cycle(random.permutation(list(audio_files(speech))).tolist()), count)
    with soundfile.SoundFile(folder / "interview.wav", "w", SAMPLE_RATE, 1) as interview:
        for number, samples in enumerate(map(samples_of, files)):
            soundfile.write(folder / (file := f"clips/{number}.wav"), samples, SAMPLE_RATE)
            rated.append([file, f"s{number // CLIPS_OF_A_SPEAKER}", *random.uniform(1, 5, 3)])
            turns.append(f"SPEAKER interview 1 {interview.frames / SAMPLE_RATE} {len(samples) / SAMPLE_RATE} ")
            turns.append(f"<NA> <NA> s{number % 2} <NA> <NA>\n")
            interview.write(samples)
        seconds = interview.frames / SAMPLE_RATE
    manifest = pd.DataFrame(rated[:MOST_RATINGS], columns=["file", "speaker", *DIMENSIONS])  # adapt takes no more
    manifest.to_csv(folder / "manifest.csv", index=False)
    (folder / "interview.rttm").write_text("".join(turns))
    return seconds


def commands(folder: Path, count: int) -> Iterator[tuple[str, list]]:
    clips, interview = folder / "clips", folder / "interview.wav"
    yield "predict", [*AFFECTMAP, "predict", clips]
    yield "predict, one recording", [*AFFECTMAP, "predict", interview]
    yield "predict --turns", [*AFFECTMAP, "predict", "--turns", folder / "interview.rttm", interview]
    yield "predict --window 3 --hop 1", [*AFFECTMAP, "predict", "--window", 3, "--hop", 1, interview]
    yield "predict -", ["bash", "-c", '"${@:2}" predict - <"$1"', "", interview, *AFFECTMAP]
    yield "speech", [*AFFECTMAP, "speech", interview]
    yield "embed", [*AFFECTMAP, "embed", "--out", folder / "vectors", clips]
    yield "axes", [*AFFECTMAP, "axes", clips]
    yield "audit", [*AFFECTMAP, "audit", clips]
    if count > 1:
        yield "adapt", [*AFFECTMAP, "adapt", folder / "manifest.csv", "--out", folder / "adapted"]
    yield "Python: each array", [*PYTHON, OPENING + EACH_ARRAY, folder]
    yield "Python: a stream of 0.1 s chunks", [*PYTHON, OPENING + LIVE, folder]
    yield "Python: Embedder", [*PYTHON, EMBEDDER, clips]


def recipes(corpora: Path, work: Path) -> Iterator[tuple[str, list]]:
    """They share one work folder, so only the first extracts."""
    common = [RUN_SH, "--corpora", corpora, "--work", work, "--engine", "native"]
    yield "open", [*common, "--recipe", "open"]
    yield "open again, with ridge", [*common, "--recipe", "open", "--name", "ridge", "--regressor", "ridge"]
    yield "compare", [*AFFECTMAP, "compare", work / "exp/open", work / "exp/ridge"]
    yield "lui", [*common, "--recipe", "lui"]


def measure(runs: Iterator[tuple[str, list]], size: str) -> None:
    for name, command in runs:
        if not options.only or name.startswith(tuple(options.only)):
            costs.setdefault(name, {})[size] = cost = timed(*command)
            print(f"  {name}, {size}: {cost.cpu_seconds:.1f} CPU s", file=sys.stderr)


parser.add_argument("--speech", type=Path, required=True, help="a folder of clips that all hold speech")
parser.add_argument("--only", action="append", help="the rows whose names begin so")
parser.add_argument("--size", action="append", choices=SIZES, help="default: all")
parser.add_argument("--no-recipes", action="store_true")
with benchmark() as (corpora, scratch):
    options, costs = parser.parse_args(), dict[str, dict[str, Cost]]()
    sizes = options.size or list(SIZES)
    for size in sizes:
        count = SIZES[size]
        print(f"{size}: {count} clips, {lay_out(options.speech, count, scratch / str(count)):.0f} s")
        measure(commands(scratch / str(count), count), size)
        if count > 1 and not options.no_recipes:
            held = corpora if size == "usual" else multiplied(corpora, scratch / "corpora", 10)
            measure(recipes(held, scratch / f"work{count}"), size)
    row("", *(f"{size}: CPU s, MB" for size in sizes))
    for name, found in costs.items():
        row(name, *(f"{each.cpu_seconds:.1f}, {each.megabytes:.0f}" if each else "" for each in map(found.get, sizes)))
