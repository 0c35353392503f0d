"""Which build of torch is installed, and what the user is told first."""

import subprocess
import sys

import pytest

from affectmap.errors import AffectmapError
from affectmap.extractors import extras

pytestmark = [pytest.mark.quick, pytest.mark.skipif(sys.platform != "linux", reason="only Linux has CUDA by default")]


@pytest.fixture(autouse=True)
def without_torch(monkeypatch, tmp_path):
    monkeypatch.setattr(extras, "has_torch", lambda: False)
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.parametrize(
    ("listing", "takes_cpu_build"), [(None, True), ("NVIDIA-SMI has failed", True), ("GPU 0: Tesla T4", False)]
)
def test_cuda_is_advised_only_beside_a_working_gpu(tmp_path, listing, takes_cpu_build):
    if listing:
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{listing}'\n")
        (tmp_path / "nvidia-smi").chmod(0o755)
    with pytest.raises(AffectmapError, match=r"an hf: extractor needs the torch extra.* GB.*pip install") as refusal:
        extras.require_torch("an hf: extractor")
    assert (extras.CPU_BUILDS in str(refusal.value)) == takes_cpu_build


def test_the_size_comes_first_and_no_cuda_build_follows_a_failure(tmp_path, monkeypatch, capsys):
    said = []

    def failing(command, **_):
        said.append(capsys.readouterr().err)
        return subprocess.CompletedProcess(command, 1)

    monkeypatch.setattr(extras.subprocess, "run", failing)
    monkeypatch.setattr(sys, "prefix", str(extras.RECIPE_TREE / ".venv"))
    with pytest.raises(AffectmapError, match="pip install"):
        extras.require_torch(install=True)
    assert said == ["Installing torch and transformers for training, once: about 1 GB, without CUDA\n"]
