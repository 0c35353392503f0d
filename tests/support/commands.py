"""Running the product as a user does."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
AFFECTMAP = [sys.executable, "-m", "affectmap"]
RUN_SH = ROOT / "run.sh"


def run(command, *, status=0, env=None, **options):
    """No outcome, good or bad, may show a traceback."""
    environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
    done = subprocess.run(list(map(str, command)), capture_output=True, env=environment, check=False, **options)
    done.stdout, done.stderr = (stream.decode(errors="surrogateescape") for stream in (done.stdout, done.stderr))
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def affectmap(*arguments, **options):
    return run([*AFFECTMAP, *arguments], **options)


def recipe(work, *arguments, **options):
    return run([RUN_SH, "--work", work, *arguments], **options)


def work_done(done):
    """The steps that launched jobs, and how many items each was given."""
    lines = (line.split() for line in done.stderr.splitlines() if " to do in " in line)
    return {words[0].rstrip(":"): int(words[1]) for words in lines}


def rows_of(done):
    return pd.read_csv(io.StringIO(done.stdout))


def result(work, name, table):
    return pd.read_csv(Path(work, "exp", name, "results", f"{table}.csv"), dtype={"speaker": str})


def result_tables(work, name):
    """Every table's text, with the work folder's own name taken out."""
    paths = sorted(Path(work, "exp", name, "results").glob("*.csv"))
    place = str(work)
    return {path.name: path.read_text().replace(place, "WORK") for path in paths}
