"""Each stage of the open recipe on the three corpora, and on ten times as many speakers."""

from benchmarks.inputs import multiplied
from benchmarks.measure import benchmark, row, timed
from tests.support.commands import RUN_SH

with benchmark() as (corpora, scratch):
    (scratch / "config.toml").write_text('[experiment]\nprotocols = ["speaker", "cross-corpus", "random"]\n')
    costs = {}
    for times in (1, 10):
        options = ["--recipe", "open", "--corpora", multiplied(corpora, scratch / f"corpora{times}", times)]
        options += ["--work", scratch / f"work{times}", "--train", "emotale", "--config", scratch / "config.toml"]
        costs[times] = [timed(RUN_SH, *options, "--stage", stage, "--stop-stage", stage) for stage in range(8)]
    row("stage", "CPU s", "CPU s at 10×", "MB", "MB at 10×")
    for stage, (small, large) in enumerate(zip(costs[1], costs[10], strict=True)):
        row(stage, small.cpu_seconds, large.cpu_seconds, round(small.megabytes), round(large.megabytes))
