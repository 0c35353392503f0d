"""The script that runs one task, a site's conf file, and how this machine's cores, memory and GPUs are shared out."""

import subprocess
from pathlib import Path

import pytest

from affectmap.errors import AffectmapError
from affectmap.jobs import local, machine
from affectmap.jobs.array import Array
from affectmap.jobs.launcher import launch, resolve_launcher
from affectmap.jobs.site import SiteConfig
from tests.support.slurm import wait_until

pytestmark = pytest.mark.quick
GB = 2**30


@pytest.fixture(autouse=True)
def large_machine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(local, "usable_cores", lambda: 64)
    monkeypatch.setattr(local, "usable_memory", lambda: 256 * GB)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,7")


@pytest.mark.parametrize(
    ("options", "at_once"),
    [
        ("", 64),
        ("--mem 8G", 32),
        ("--mem 8192", 32),
        ("--mem 1.5GB --num-threads 4", 16),
        ("--mem 1T", 1),
        ("--num-threads 100", 1),
        ("--max-jobs-run 5 --gpu 0", 5),
        ("--gpu 1", 3),
        ("--gpu 2", 1),
        ("--gpu 4", 1),
    ],
)
def test_as_many_tasks_run_as_fit(options, at_once):
    assert len(local.slots(Array.parse([*options.split(), "JOB=1:100", "JOB.log", "true"]))) == at_once


def test_no_two_running_tasks_share_a_gpu():
    Path("task.sh").write_text('set -e; mkdir "gpu$CUDA_VISIBLE_DEVICES"; sleep 0.2; rmdir "gpu$CUDA_VISIBLE_DEVICES"')
    launch(["local"], ["--gpu", "1", "JOB=1:7", "JOB.log", "bash", "task.sh", "&&", "echo", "$CUDA_VISIBLE_DEVICES"])
    assert {Path(f"{task}.log").read_text().splitlines()[3] for task in range(1, 8)} == {"4", "5", "7"}


def test_a_size_that_is_none_is_refused_before_anything_runs():
    with pytest.raises(AffectmapError, match="--mem takes a size such as 500M or 4G, not 'lots'"):
        resolve_launcher("local --mem lots")


@pytest.mark.parametrize(
    ("line", "folder", "file", "no_limit"),
    [
        ("0::/job/step", "job", "memory.max", "max"),
        ("4:memory:/job/step", "memory/job", "memory.limit_in_bytes", 2**63),
    ],
)
def test_a_control_group_above_ours_limits_memory(tmp_path, monkeypatch, line, folder, file, no_limit):
    (tmp_path / "own").write_text(f"3:cpu,cpuacct:/job\n{line}\n")
    (tmp_path / folder / "step").mkdir(parents=True)
    (tmp_path / folder / "step" / file).write_text(f"{no_limit}\n")
    (tmp_path / folder / file).write_text("1000000\n")
    monkeypatch.setattr(machine, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "GROUPS", tmp_path)
    assert machine.usable_memory() == 1_000_000


def test_an_older_or_later_copy_of_a_task_changes_neither_its_log_nor_its_status():
    Path("task.sh").write_text("if mkdir first; then until [[ -e go ]]; do sleep 0.05; done; echo late; exit 3; fi")
    array = Array.parse(["x.log", "bash", "task.sh"])
    command = ["bash", array.write_script(1)]
    with subprocess.Popen(command) as older:
        wait_until(Path("first").exists, "the first copy")
        subprocess.run(command, check=True)
        accepted = Path("x.log").read_text(), Path("x.log").stat().st_mtime_ns
        Path("go").touch()
    subprocess.run(command, check=True)
    assert (older.returncode, array.status(1)) == (1, 0)
    assert (Path("x.log").read_text(), Path("x.log").stat().st_mtime_ns) == accepted


def test_a_conf_file_is_read_as_editors_save_it_or_its_fault_is_named():
    text = "command sbatch --comment 'two words' # ours\r\n\r\n\toption num-threads=*\t-c $0\r\n"
    (conf := Path("site.conf")).write_bytes(text.encode("utf-8-sig"))
    assert SiteConfig(conf).command == ["sbatch", "--comment", "two words"]
    assert SiteConfig(conf).flags({"num_threads": "4"}) == ["-c", "4"]
    conf.write_text("command sbatch\noption time=* --comment 'open\n")
    with pytest.raises(AffectmapError, match="line 2: a quote is left open"):
        SiteConfig(conf)
