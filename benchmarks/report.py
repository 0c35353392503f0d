"""How long Chromium takes to open large pages and to answer in them, beside Plotly's plot of the same points."""

import time
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
import soundfile

import affectmap
from affectmap.corpora.emotions import EMOTIONS
from affectmap.report.document import Document
from affectmap.report.explorer import explorer, scores_in
from affectmap.report.recordings import write_report
from affectmap.scale import DIMENSIONS
from benchmarks.measure import benchmark, row
from tests.support.browser import running_chromium
from tests.support.pages import centre, made_up_row, made_up_table
from tests.support.speech import RATE, speech

UTTERANCES, SECONDS = 30_000, 3 * 3600
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
random = np.random.default_rng(0)


def corpus(folder):
    names = [f"speaker{n % 500}/utterance{n}.wav" for n in range(UTTERANCES)]
    rows = pd.DataFrame({"file": names, "speaker": [name.partition("/")[0] for name in names]})
    rows = rows.assign(corpus=random.choice(list("abc"), UTTERANCES), emotion=random.choice(EMOTIONS[:8], UTTERANCES))
    for name in DIMENSIONS:
        score = random.normal(3, 0.6, UTTERANCES)
        rated = score + random.normal(0, 0.4, UTTERANCES)
        rows = rows.assign(**{name: score, f"{name}_low": score - 1, f"{name}_high": score + 1, f"rated_{name}": rated})
    document, page = Document("Many"), folder / "corpus.html"
    document.add(explorer(rows, scores_in(rows), ["corpus", "emotion", "speaker"], page, embed_audio=False))
    document.save_page(page)
    return rows, page


def recording(folder):
    minute = np.resize(speech(syllables=200), 60 * RATE)
    with soundfile.SoundFile(file := folder / "long.wav", "w", RATE, 1) as sound:
        for _ in range(SECONDS // 60):
            sound.write(minute)
    words = "A sentence of the transcript, about as long as they come."
    return made_up_table(
        [
            made_up_row(file, start, start + 2.6, random.normal(3, 0.6, 3), speaker="AB"[start % 2], text=words)
            for start in range(0, SECONDS, 3)
        ]
    )


def measure(browser, title, path, ready, actions):
    """Seconds until the next frame is painted, and the CPU seconds of all the browser's processes in that time."""
    processes = browser.new_browser_cdp_session()

    def cpu():
        return {each["id"]: each["cpuTime"] for each in processes.send("SystemInfo.getProcessInfo")["processInfo"]}

    def timed(action, work):
        time.sleep(1)
        before, started = cpu(), time.perf_counter()
        work()
        page.evaluate(PAINTED)
        seconds = time.perf_counter() - started
        row(title, action, seconds, sum(used - before.get(process, 0) for process, used in cpu().items()))

    with browser.new_context(offline=True, viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(300_000)
        timed(
            f"open {path.stat().st_size / 1e6:.1f} MB",
            lambda: (page.goto(path.as_uri()), page.wait_for_selector(ready)),
        )
        for action, selector in actions.items():
            timed(action, partial(page.mouse.click, *centre(page.locator(selector).first)))
            page.evaluate("player.pause()")


CLICKS = {
    "click a point": "#map",
    "click a row": "#row-table tbody tr:nth-child(2)",
    "sort": "#row-table th:nth-child(5)",
    "hide a group": "#legend button",
}
with benchmark(corpora=False) as (_, scratch), running_chromium() as browser:
    row("page", "action", "s", "CPU s")
    points, many = corpus(scratch)
    measure(browser, "30,000 utterances", many, "body[data-ready]", CLICKS)
    if find_spec("plotly"):
        import plotly.express

        plot = plotly.express.scatter(points, "valence", "activation", color="emotion", hover_name="file")
        plot.write_html(scratch / "plotly.html")
        measure(browser, "the same in Plotly", scratch / "plotly.html", ".legend", {})
    turns, model = recording(scratch), affectmap.load().stored
    for kind in ("linked", "embedded"):
        started, used = time.perf_counter(), time.process_time()
        write_report(turns, path := scratch / f"{kind}.html", model, embed_audio=kind == "embedded")
        row(f"three hours, {kind}", "write", time.perf_counter() - started, time.process_time() - used)
        on_the_timeline = {"click a turn": "#timeline .lane", "zoom out": "#timeline-view [data-zoom='0']"}
        measure(browser, f"three hours, {kind}", path, "body[data-ready]", on_the_timeline | CLICKS)
