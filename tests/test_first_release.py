"""A work folder of the first release, which had no ledgers, is taken over without touching the user's files."""

import json

from affectmap.files import checksum
from affectmap.kaldi.tables import read_table
from tests.support.commands import recipe
from tests.support.speech import rated_corpus

OLD_CLIP = "store/audio-a5c3519ec41d/run-18f7a083309e75bf/1/0.wav"


def test_a_later_stage_runs_in_its_work_folder(tmp_path):
    rated_corpus(corpus := tmp_path / "corpora/mine", speakers=2, each=2)
    options = {"recipe": "open", "stage": "0", "corpora": str(corpus.parent), "train": "mine", "extractor": "lfpc"}
    record = {"recipe": "open", "name": "open", "work": str(tmp_path), "settings": {}, "options": options}
    record |= {"nj": 2, "launcher": ["local"], "seed": 0, "corpora": {"mine": str(corpus)}, "sets": {"mine": ["mine"]}}
    files = {
        "data/mine/.made-by-affectmap": "",
        "data/mine/wav.scp": f"s0-0 {tmp_path / OLD_CLIP}\n",
        "data/mine/utt2spk": "s0-0 s0\n",
        "data/mine/notes": "mine",
        "exp/open/experiment.json": json.dumps(record),
        "exp/open/versions.json": "{}",
        "exp/open/corpora.json": "{}",
        "exp/open/xvectors/mine/xvector.scp": f"s0-0 {tmp_path}/store/xvector-87b5cf5d1b5e/run-1/1/xvector.ark:5\n",
        "exp/open/xvectors/mine/made_from": "",
        "exp/open/results/scores.csv": "old",
        "exp/open/results/RESULTS.md": "old",
        "exp/open/results/notes": "mine",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    exp = tmp_path / "exp/open"
    (exp / "stamps").mkdir()
    outputs = {f"results/{name}": checksum(exp / "results" / name) for name in ("scores.csv", "RESULTS.md")}
    (exp / "stamps/stage6.json").write_text(json.dumps({"outputs": outputs}))
    (exp / "results/RESULTS.md").write_text("mine")

    recipe(tmp_path, "--recipe", "open", "--stage", "3", "--stop-stage", "3", "--nj", "1", "--seed", "1")
    assert len(read_table(exp / "xvectors/mine/xvector.scp")) == 4
    assert {path.name: path.read_text() for path in (exp / "results").iterdir()} == {
        "notes": "mine",
        "RESULTS.md": "mine",
    }
    assert (tmp_path / "data/mine/notes").read_text() == "mine"
    assert not (exp / "stamps").exists()
