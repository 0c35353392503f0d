"""Kaldi runs the exported student as torch does. `python -m tests.test_export` writes the fixture again."""

import kaldi_io
import numpy as np
import pytest

from affectmap.recipes.settings import load_settings
from tests.support.commands import ROOT
from tests.support.stock import kaldi

FIXTURE = ROOT / "tests/fixtures/student"


def export_with_torch(folder):
    import torch

    from affectmap.training.tuned.network import Student, export

    torch.manual_seed(0)
    settings = load_settings("tuned")["network"]
    student = Student(settings | {"widths": [12] * len(settings["widths"])}, 6, 8)
    student.input_mean.normal_()
    student.input_matrix.normal_()
    for _ in range(200):
        student(torch.randn(300, 6))  # gathers batch-norm statistics
    folder.mkdir(exist_ok=True)
    export(student.eval(), folder / "final.raw")
    clips = {f"frames{length}": torch.randn(length, 6) for length in (80, 81, 82, 83, 333)}
    np.savez(folder / "features.npz", **{key: clip.numpy() for key, clip in clips.items()})
    np.savez(folder / "embeddings.npz", **{key: student(clip).detach().numpy() for key, clip in clips.items()})


@pytest.mark.parametrize("source", ["stored", "fresh"])
def test_kaldi_and_torch_give_the_same_embedding(tmp_path, source):
    folder = FIXTURE if source == "stored" else tmp_path
    if source == "fresh":
        pytest.importorskip("torch", reason="needs the torch extra")
        export_with_torch(folder)
    with (tmp_path / "in.ark").open("wb") as ark:
        for key, features in np.load(folder / "features.npz").items():
            kaldi_io.write_mat(ark, features, key)
    kaldi(f"nnet3-xvector-compute --min-chunk-size=64 '{folder}/final.raw' ark:in.ark ark:out.ark", tmp_path)
    found = dict(kaldi_io.read_vec_flt_ark(str(tmp_path / "out.ark")))
    for key, wanted in np.load(folder / "embeddings.npz").items():
        assert np.linalg.norm(found[key] - wanted) / np.linalg.norm(wanted) < 1e-4


if __name__ == "__main__":
    export_with_torch(FIXTURE)
