"""The baseline extractors and --embeddings, each beside a plain script on the same library, with one core."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.inputs import short_clips
from benchmarks.measure import Ratio, benchmark, parser, python, row, timed
from tests.support.commands import AFFECTMAP, ROOT

MODEL = "facebook/wav2vec2-base-960h"
OPENSMILE = """import opensmile
smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
smile.process_folder(sys.argv[1]).to_csv(sys.argv[2])"""
TRANSFORMERS = f"""import pathlib, numpy, soundfile, torch, transformers
torch.set_num_threads(1)
preprocess = transformers.AutoFeatureExtractor.from_pretrained("{MODEL}")
model, vectors = transformers.AutoModel.from_pretrained("{MODEL}"), {{}}
for path in pathlib.Path(sys.argv[1]).iterdir():
    inputs = preprocess(soundfile.read(path)[0], sampling_rate=16000, return_tensors="pt")
    with torch.no_grad():
        states = model(**inputs, output_hidden_states=True).hidden_states
    wanted = states[int(sys.argv[3]) : int(sys.argv[4])]
    vectors[path.stem] = numpy.concatenate([each[0].mean(dim=0) for each in wanted])
numpy.savez(sys.argv[2], **vectors)"""
PANDAS = """import kaldiio, pandas
table = pandas.read_csv(sys.argv[1], index_col=0).astype("float32")
kaldiio.save_ark(sys.argv[2], dict(zip(table.index, table.to_numpy())), scp=sys.argv[2] + ".scp")"""


def compare(name: str, peer: str, clips: Path, *arguments: str) -> None:
    theirs = python(peer, clips, clips.with_name("plain"), *arguments)
    ours = timed(*AFFECTMAP, "embed", clips, "--extractor", name, "--jobs", 1, "--out", clips.with_name("ours"))
    row(name, theirs.cpu_seconds, ours.cpu_seconds, Ratio.of(theirs, ours))


parser.add_argument("--every", type=int, default=25, help="take every nth clip")
with benchmark() as (corpora, scratch):
    clips = short_clips(corpora, scratch / "clips", parser.parse_args().every)
    row(f"{len(list(clips.iterdir()))} clips", "plain script: CPU s", "ours", "ratio")
    keys = [f"s{number % 50:02}-{number}" for number in range(10_000)]
    pd.DataFrame(np.random.default_rng(0).standard_normal((len(keys), 256)), keys).round(6).to_csv(scratch / "v.csv")
    (scratch / "utt2spk").write_text("".join(f"{key} {key[:3]}\n" for key in keys))
    plain = python(PANDAS, scratch / "v.csv", scratch / "v.ark")
    imported = timed(sys.executable, ROOT / "local/import_vectors.py", scratch / "v.csv", scratch, scratch / "out")
    row("10,000 vectors of 256 in CSV", plain.cpu_seconds, imported.cpu_seconds, Ratio.of(plain, imported))
    compare("egemaps", OPENSMILE, clips)
    compare(f"hf:{MODEL}@4", TRANSFORMERS, clips, "4", "5")
    compare(f"hf:{MODEL}", TRANSFORMERS, clips, "0", "13")
