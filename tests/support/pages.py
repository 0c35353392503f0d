"""Making pages, and using them as a reader does."""

import base64
import io
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path
from urllib.parse import unquote, urlparse

import numpy as np
import pandas as pd
import pytest
import soundfile
from click.testing import CliRunner

from affectmap.cli.main import affectmap
from affectmap.prediction.rows import COLUMNS, as_table
from affectmap.scale import DIMENSIONS

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def predict(folder, *arguments, status=0):
    """The command's rows. It runs in this process, which has its libraries loaded."""
    with chdir(folder):
        done = CliRunner().invoke(affectmap, ["predict", "--jobs", "1", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == status, done.stderr
    return pd.read_csv(io.StringIO(done.stdout))


def made_up_row(file, start, end, scores, **others):
    row = {"file": str(file), "start": start, "end": end, "status": "ok", "reason": "", "speaker": "", "utterance": ""}
    row |= {"speech_seconds": end - start, "unfamiliar": False, "text": "", "channel": 1}
    for name, score in zip(DIMENSIONS, scores, strict=False):
        row |= {name: score, f"{name}_low": score - 0.5, f"{name}_high": score + 0.5}
    return row | others


def made_up_table(rows):
    return as_table(rows, COLUMNS)


def cells(page, column):
    """The texts of a column on the table's open page."""
    headings = [text.strip() for text in page.locator("#row-table th").all_text_contents()]
    return page.locator(f"#row-table tbody td:nth-child({headings.index(column) + 1})").all_text_contents()


def choose(page, place):
    page.locator("#row-table tbody button").nth(place).click()


def press_at(page, x, y):
    (page.touchscreen.tap if page.evaluate("navigator.maxTouchPoints") else page.mouse.click)(x, y)


def centre(locator):
    locator.evaluate("element => element.scrollIntoView({block: 'center'})")
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def place_on_axis(plot, axis, value):
    """Where a value lies on the screen, going by the labels of the first (across) or second (upright) axis."""
    ticks = (
        plot.locator("svg > g")
        .nth(axis)
        .evaluate(
            """(group, axis) => [...group.querySelectorAll(".tick")].map((tick) => {
            const box = tick.querySelector("line").getBoundingClientRect();
            return [Number(tick.textContent), axis ? box.top + box.height / 2 : box.left + box.width / 2];
        })""",
            axis,
        )
    )
    return float(np.polyval(np.polyfit(*zip(*ticks, strict=True), 1), value))


def painted(page, plot="#map"):
    """How many pixels of a plot's canvas have paint on them."""
    return page.locator(f"{plot} canvas").evaluate(
        """(canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
            .filter((value, index) => index % 4 === 3 && value).length"""
    )


def heard(page):
    """The samples that the player has loaded, and their rate."""
    url = page.evaluate("player.src")
    if url.startswith("data:"):
        return soundfile.read(io.BytesIO(base64.b64decode(url.partition(",")[2])), always_2d=True)
    return soundfile.read(unquote(urlparse(url).path), always_2d=True)


def downloaded(page, locator):
    with page.expect_download() as download:
        locator.click()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()


def serious_violations(page):
    from axe_playwright_python.sync_playwright import Axe

    found = Axe().run(page).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [(each["id"], [node["html"][:120] for node in each["nodes"][:3]]) for each in serious]


def compile_tables(folder, files, options="a4paper"):
    """pdflatex's complaints about an article that has every table in it."""
    inputs = "\n".join(rf"\input{{{file}}}\clearpage" for file in files)
    source = rf"\documentclass[{options}]{{article}}\usepackage{{booktabs}}\begin{{document}}{inputs}\end{{document}}"
    (folder / "article.tex").write_text(source)
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "article.tex"]
    subprocess.run(command, cwd=folder, capture_output=True, check=False)
    log = (folder / "article.log").read_text(errors="replace")
    assert (folder / "article.pdf").exists(), log
    faults = ("Overfull", "!", "Missing character", "LaTeX Warning: Float too large")
    return [line for line in log.splitlines() if line.startswith(faults)]
