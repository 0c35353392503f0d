"""Sharing work out to forks and threads. Each case is a program of its own, since pytest's process may not fork."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.commands import affectmap, run
from tests.support.speech import speech, write

pytestmark = [pytest.mark.quick, pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")]
OPENING = """
import itertools, multiprocessing, os, sys, threading, time
from affectmap import parallel
from affectmap.errors import AffectmapError, reported
from affectmap.parallel import in_parallel
parallel.SECONDS_BEFORE_FORKING = 0
"""


def program(text):
    return [sys.executable, "-c", OPENING + text]


@pytest.mark.parametrize(
    ("before", "processes"),
    [("", 4), ("threading.Thread(target=time.sleep, args=(60,), daemon=True).start()", 1)],
    ids=["alone", "beside a thread"],
)
def test_values_come_in_order_and_forks_only_where_they_are_safe(before, processes):
    text = f"""{before}
def work(number):
    time.sleep(number % 7 / 5000)
    return number, bytes(100_000), os.getpid()
numbers, _, ids = zip(*in_parallel(work, range(500), 3))
print(numbers == tuple(range(500)), len(set(ids)), len(multiprocessing.active_children()))"""
    assert run(program(text)).stdout.split() == ["True", str(processes), "0"]


def test_an_endless_input_is_read_only_a_little_ahead_and_leaving_ends_the_forks():
    text = """
source = itertools.count()
values = in_parallel(lambda number: time.sleep(0.3 * (number == 900)), source, 2)
list(itertools.islice(values, 901))
values.close()
print(next(source) - 901, len(multiprocessing.active_children()))"""
    ahead, children = map(int, run(program(text)).stdout.split())
    assert ahead <= 9 * 32 and not children


@pytest.mark.parametrize(
    ("fault", "message"), [("raise AffectmapError('bad')", "error: bad"), ("os._exit(9)", "a job was killed")]
)
def test_a_fault_in_a_fork_is_one_message(fault, message):
    text = f"""
def work(number):
    if number == 100:
        {fault}
    return number
with reported():
    for number in in_parallel(work, range(200), 2):
        print(number)"""
    done = run(program(text), status=1)
    assert message in done.stderr
    printed = list(map(int, done.stdout.split()))
    assert printed == list(range(100 if "bad" in fault else len(printed)))


@pytest.mark.parametrize("kill", [lambda pid: os.kill(pid, signal.SIGKILL), lambda pid: os.killpg(pid, signal.SIGINT)])
def test_no_fork_outlives_its_parent_or_shows_a_traceback(kill):
    text = """
with reported():
    for number in in_parallel(lambda number: time.sleep(0.001) or number, itertools.count(), 2):
        if number == 50:
            print(flush=True)"""
    with subprocess.Popen(program(text), stdout=subprocess.PIPE, stderr=subprocess.PIPE, process_group=0) as parent:
        parent.stdout.readline()
        assert len(psutil.Process(parent.pid).children()) == 2
        kill(parent.pid)
        assert b"Traceback" not in parent.communicate(timeout=60)[1]  # the forks hold the same pipes open


def test_rows_do_not_depend_on_the_jobs(tmp_path):
    for number in range(60):
        write(tmp_path / f"clips/{number}.wav", speech(number % 5) * (number % 9 > 0))
    write(tmp_path / "clips/59 quiet.wav", speech(syllables=150) * 0)
    (tmp_path / "clips/58 broken.wav").write_text("no audio")
    long = write(tmp_path / "long.wav", speech(syllables=150))
    for arguments, status in (([tmp_path / "clips"], 1), (["--hop", 0.3, long], 0)):
        one, three = (affectmap("predict", "--jobs", jobs, *arguments, status=status).stdout for jobs in (1, 3))
        assert one == three
