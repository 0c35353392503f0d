"""Kaldi runs the exported student as torch does."""

import kaldi_io
import numpy as np
import pytest

from affectmap.recipes.settings import load_settings
from tests.support.stock import kaldi

pytestmark = pytest.mark.torch
torch = pytest.importorskip("torch", reason="needs the torch extra")


def test_kaldi_and_torch_give_the_same_embedding(tmp_path):
    from affectmap.training.tuned.network import Student, export

    torch.manual_seed(0)
    settings = load_settings("tuned")["network"]
    student = Student(settings | {"widths": [12] * len(settings["widths"])}, 6, 8)
    for buffer in (student.to_bands, student.floor, student.band_mean):
        buffer.normal_()
    student.band_variance.uniform_(0.5, 2)
    for _ in range(200):
        student(torch.randn(300, 6))  # gathers batch-norm statistics
    export(student.eval(), tmp_path / "final.raw")
    clips = {f"frames{length}": torch.randn(length, 6) for length in (80, 81, 82, 83, 333)}
    with (tmp_path / "in.ark").open("wb") as ark:
        for key, features in clips.items():
            kaldi_io.write_mat(ark, features.numpy(), key)
    kaldi("nnet3-xvector-compute --min-chunk-size=64 final.raw ark:in.ark ark:out.ark", tmp_path)
    found = dict(kaldi_io.read_vec_flt_ark(str(tmp_path / "out.ark")))
    for key, features in clips.items():
        wanted = student(features).detach().numpy()
        assert np.linalg.norm(found[key] - wanted) / np.linalg.norm(wanted) < 1e-4
