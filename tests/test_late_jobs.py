"""A copy of a job that starts or ends late changes nothing that was accepted, under any launcher."""

import shutil
import subprocess
from pathlib import Path

import pytest

from affectmap.errors import AffectmapError
from affectmap.jobs import runner
from affectmap.jobs.runner import Item, Jobs, NotComputed, Step
from tests.support.slurm import wait_until

pytestmark = pytest.mark.quick
ITEMS = [Item(key, "", {"keys": ""}) for key in "ab"]
# Its output differs from copy to copy, as training on a GPU does. The copy that finds 'hold' writes on after 'go'.
SCRIPT = """\
job=$2
exec 3>"$job/data"
while read -r key; do echo "$key $job/data"; done <"$job/keys" >"$job/out.scp"
if mv hold held 2>/dev/null; then until [[ -e go ]]; do sleep 0.05; done; fi
echo "$$" >&3
"""


@pytest.fixture
def step(tmp_path, monkeypatch):
    (tmp_path / "step.sh").write_text(SCRIPT)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runner, "JOB_SCRIPTS", tmp_path)
    monkeypatch.setattr(runner, "find_kaldi", lambda: None)
    return Step("step", "step.sh")


def abandoned_batch(step):
    """The command of a job that was submitted by a run that then died."""
    with pytest.raises(AffectmapError):
        Jobs(Path.cwd(), [shutil.which("false")]).map(step, ITEMS)
    return ["bash", max(step.folder.glob("run-*")) / "job.sh", "1"]


def state_of(files):
    return {file: (Path(file).read_text(), Path(file).stat().st_mtime_ns) for file in files}


def test_a_copy_that_starts_after_acceptance_does_nothing(step):
    Jobs(Path.cwd()).map(step, ITEMS)
    before = state_of(path for path in step.folder.rglob("*") if path.is_file())
    subprocess.run(["bash", *step.folder.glob("run-*/job.sh"), "1"], check=True)
    assert state_of(path for path in step.folder.rglob("*") if path.is_file()) == before


def test_a_copy_that_runs_on_past_acceptance_writes_elsewhere(step):
    command = abandoned_batch(step)
    Path("hold").touch()
    with subprocess.Popen(command):
        wait_until(Path("held").exists, "the first copy")
        subprocess.run(command, check=True)
        before = state_of(Jobs(Path.cwd()).map(step, ITEMS, run=False))
        Path("go").touch()
    more = [*ITEMS, Item("c", "", {"keys": ""})]
    assert state_of(Jobs(Path.cwd()).map(step, more)[:2]) == before
    assert [Path(file).parent.name for file in before] == ["1.2"]


@pytest.mark.parametrize("first", [0, 1])
def test_of_two_abandoned_batches_the_one_accepted_first_stays(step, first):
    commands = [abandoned_batch(step), abandoned_batch(step)]
    with pytest.raises(NotComputed):
        Jobs(Path.cwd()).map(step, ITEMS, run=False)
    subprocess.run(commands[first], check=True)
    before = Jobs(Path.cwd()).map(step, ITEMS)
    subprocess.run(commands[1 - first], check=True)
    assert Jobs(Path.cwd()).map(step, [*ITEMS, Item("c", "", {"keys": ""})])[:2] == before
    assert Path(before[0]).is_relative_to(commands[first][1].parent)


def test_a_launcher_that_runs_every_job_twice_leaves_one_copy(step):
    (twice := Path("twice.sh").absolute()).write_text('#!/bin/bash\nfor _ in 1 2; do bash "${@: -2:1}" 1; done')
    twice.chmod(0o755)
    files = Jobs(Path.cwd(), [str(twice)]).map(step, ITEMS)
    assert list(step.folder.glob("run-*/*/data")) == [Path(files[0])]


def test_a_result_that_is_asked_for_again_replaces_the_old_one(step):
    old = Jobs(Path.cwd()).map(step, ITEMS)
    new = Jobs(Path.cwd()).map(step, ITEMS[:1], retry=lambda _: True)
    assert new != old[:1]
    assert Jobs(Path.cwd()).map(step, ITEMS) == [*new, old[1]]
