"""The first run on machines that lack something. CI also sets up in earnest, on the oldest and the newest Python."""

import errno
import fcntl
import os
import re
import runpy
import shutil
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from affectmap.errors import AffectmapError
from affectmap.jobs.runner import Item, Jobs, Step
from tests.support.commands import ROOT, result, rows_of, run
from tests.support.commands import affectmap as command
from tests.support.slurm import free_port
from tests.support.speech import speech, write

pytestmark = pytest.mark.quick


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/bash\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def checkout(tmp_path):
    """One that has been set up, and has since gained a requirement. Its conda_forge.py only says what it was asked."""
    shutil.copytree(ROOT / "utils", tmp_path / "utils")
    (tmp_path / "utils/conda_forge.py").write_text("import sys; sys.exit('asked for ' + ' '.join(sys.argv[2:]))")
    (tmp_path / "requirements.txt").write_text("elsewhere==1\n")
    program(tmp_path / ".venv/bin/python", f'exec {sys.executable} "$@"')
    (tmp_path / ".venv/installed").write_text(f"{tmp_path}\n")
    return tmp_path


def set_up(checkout, status=1, **env):
    return run([checkout / "utils/setup.sh"], env={"AFFECTMAP_PYTHON": "", "PYTHON": ""} | env, status=status)


def test_a_missing_wheel_is_named_and_conda_forge_is_tried(checkout):
    (checkout / "elsewhere-1-cp27-cp27m-win32.whl").touch()
    said = set_up(checkout, PIP_NO_INDEX="1", PIP_FIND_LINKS=checkout).stderr
    assert re.search(r"no wheel of elsewhere==1 for \w+ with ", said)
    assert re.search("asked for python>=3.* onnxruntime", said)
    assert "network" not in said


def test_a_missing_network_is_not_taken_for_a_missing_wheel(checkout):
    index = {"PIP_INDEX_URL": f"http://127.0.0.1:{free_port()}", "PIP_RETRIES": "1", "no_proxy": "127.0.0.1"}
    said = set_up(checkout, **index, PIP_CONFIG_FILE=os.devnull, PIP_EXTRA_INDEX_URL="").stderr
    assert "Check the network" in said
    assert "conda-forge" not in said
    assert (checkout / ".venv/bin/python").exists()


@pytest.mark.parametrize(
    ("versions", "chosen"),
    [
        ({"python3": "3.15.1", "python3.12": "3.12.4"}, "3.12.4"),
        ({"python3": "3.6.8", "python3.9": "3.9.2"}, "3.9.2"),
        ({"python3": "3.6.8", "python": "2.7.5"}, "3.6.8"),
        ({"python3": "3.11.2", "python3.14": "3.14.0"}, "3.14.0"),
        ({"python3": "3.15.1", "python3.14": "3.14.8", "python3.13": "3.13.0"}, "3.14.8"),
    ],
)
def test_the_most_useful_python_is_chosen(checkout, versions, chosen):
    for name, version in versions.items():
        program(checkout / "bin" / name, f"echo Python {version}")
    for tool in ("bash", "dirname"):
        (checkout / "bin" / tool).symlink_to(shutil.which(tool))
    assert set_up(checkout, status=0, PATH=checkout / "bin").stdout == f"Python {chosen}\n"


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_is_named(tmp_path, monkeypatch, capsys, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)
    with pytest.raises(AffectmapError, match=r"without file locks \(flock\).*--work"):
        Jobs(tmp_path).map(Step("any", "compute_vad.sh"), [Item("key", "", {})])
    runpy.run_path(ROOT / "utils/make_venv.py")["take_turns"](None)
    assert "without locks" in capsys.readouterr().err


def pins(*files):
    lines = [line for file in files for line in (ROOT / file).read_text().splitlines() if not line.startswith("#")]
    here = [each for each in map(Requirement, lines) if not each.marker or each.marker.evaluate()]
    return {canonicalize_name(each.name): str(each.specifier).removeprefix("==") for each in here}


def needed_by(requirements):
    pending, names = [Requirement(text) for text in requirements], set()
    while pending:
        if (name := canonicalize_name((requirement := pending.pop()).name)) not in names:
            names.add(name)
            below = map(Requirement, metadata.requires(name) or [])
            extras = [{"extra": extra} for extra in ("", *requirement.extras)]
            pending += [each for each in below if not each.marker or any(map(each.marker.evaluate, extras))]
    return names


@pytest.mark.skipif(Path(sys.prefix, "conda-meta").exists(), reason="conda-forge's packages are not pinned")
def test_all_that_gets_installed_is_pinned():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    plain, testing = pins("requirements.txt"), pins("requirements.txt", "tests/requirements.txt")
    assert needed_by(project["dependencies"]) <= plain.keys()
    assert needed_by(project["optional-dependencies"]["test"]) <= testing.keys()
    for wanted in map(Requirement, project["dependencies"]):
        assert plain[canonicalize_name(wanted.name)] in wanted.specifier, wanted


def test_the_demo_and_a_prediction_run_on_this_python(demo, tmp_path):
    assert result(demo, "demo", "scores")["ccc"].notna().all()
    assert (demo / "exp/demo/results/report.html").is_file()
    assert rows_of(command("predict", write(tmp_path / "a.wav", speech())))["status"].tolist() == ["ok"]
