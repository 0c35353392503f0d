"""Damaged input to each parser ends in a result or a clear error. benchmarks/README.md gives the long run."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectmap.audio.cutting import read_whole
from affectmap.audio.source import Recording
from affectmap.corpora import datadir_tools
from affectmap.corpora.reading import read_corpus
from affectmap.errors import AffectmapError
from affectmap.extractors.catalogue import open_extractor
from affectmap.recipes.voxceleb.network import nnet_config
from tests.support import trees
from tests.support.speech import speech, write
from tests.support.stock import kaldi

PIECES = [
    b"\n",
    b" ",
    b",",
    b";",
    b'"',
    b"\t",
    b"-1",
    b"0",
    b"nan",
    b"1e999",
    b"9" * 30,
    b"\xff",
    b"\0",
    b"(",
    b")",
    b"|",
]
edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 8), st.sampled_from([b"", *PIECES]) | st.binary(max_size=4)),
    min_size=1,
    max_size=4,
)


def survives(path, changes, read):
    """`read` may raise only the error that users are shown."""
    original = data = path.read_bytes()
    for place, removed, added in changes:
        at = int(place * len(data))
        data = data[:at] + added + data[at + removed :]
    path.write_bytes(data)
    try:
        with suppress(AffectmapError):
            read()
    finally:
        path.write_bytes(original)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    for name in ("iemocap", "msp-improv", "vam", "msp-podcast", "omg", "emotale"):
        trees.build(folder, name)
    texts = {
        "mine/manifest.csv": "file,speaker,valence,scale,start,end,split,channel\na.wav,x,2,1..7,0,1.5,test,1\n",
        "data/wav.scp": "r1 a.wav\nr2 cat b.wav |\n",
        "data/segments": "s-1 r1 0 1.5\ns-2 r2 0.5 -1\n",
        "data/utt2spk": "s-1 s\ns-2 s\n",
        "data/utt2valence": "s-1 2.5\n",
        "nnet.config": nnet_config({"offsets": [[-1, 0, 1], [0]], "widths": [2, 2], "embedding_size": 2}, 2, 2),
    }
    for form in ("binary", "text"):
        texts[f"{form}/extract.config"] = "output-node name=output input=tdnn3.affine\n"
        texts[f"{form}/mfcc.conf"] = "--num-ceps=2\n"
    for name, text in texts.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    kaldi("nnet3-init nnet.config binary/final.raw; nnet3-copy --binary=false binary/final.raw text/final.raw", folder)
    for form in ("binary", "text"):
        path = folder / form / "final.raw"
        count = b"<Count> \x08" + np.float64(0).tobytes() if form == "binary" else b"<Count> 0 "
        path.write_bytes(path.read_bytes().replace(count, count[:-2] + (b"\xf0?" if form == "binary" else b"1 ")))
    write(folder / "clip.wav", speech()[:40])
    return folder


@pytest.mark.parametrize(
    "file",
    [
        "mine/manifest.csv",
        "data/wav.scp",
        "data/segments",
        "data/utt2spk",
        "data/utt2valence",
        "iemocap/IEMOCAP_full_release/Session1/dialog/EmoEvaluation/Ses01F_impro01a.txt",
        "msp-improv/Evalution.txt",
        "vam/data/Sprecher01/Satz01000.eva",
        "msp-podcast/Labels/labels_concensus.csv",
        "omg/omg_TrainVideos.csv",
        "emotale/annotations.csv",
    ],
)
def test_labels_manifests_and_data_directories(folder, file):
    name = file.partition("/")[0]
    assert read_corpus(name, folder / name).utterances

    @given(edits)
    def check(changes):
        survives(folder / file, changes, lambda: read_corpus(name, folder / name))
        if name == "data":
            survives(folder / file, changes, lambda: list(datadir_tools.problems(folder / name)))

    check()


@pytest.mark.parametrize("file", ["binary/final.raw", "text/final.raw", "text/extract.config", "text/mfcc.conf"])
def test_extractor_folders(folder, file):
    samples = (speech() * 32768).astype(np.int16)

    def embed():
        return open_extractor((folder / file).parent).load()(samples)

    assert embed().shape == (2,)
    given(edits)(lambda changes: survives(folder / file, changes, embed))()


def test_wav_headers(folder):
    recording = Recording(str(folder / "clip.wav"))
    assert len(read_whole(recording).samples) == 40
    given(edits)(lambda changes: survives(folder / "clip.wav", changes, lambda: read_whole(recording)))()
