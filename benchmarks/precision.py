"""Whether 99% of a model's scores at --precision fast stay within 0.02 of fp32's, with and without VNNI.

Run it whenever a bundled model changes: `fast` is their default only because they pass. It fails if one does not.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from affectmap.scale import DIMENSIONS
from benchmarks.inputs import clip_files
from benchmarks.measure import benchmark, parser, row, timed
from tests.support.commands import AFFECTMAP, run

TOLERANCE, SHARE = 0.02, 0.99
PROBE = [sys.executable, "-c", "from affectmap.graph import signed_sums_overflow as f; print(f())"]


def processors(scratch: Path) -> dict[str, list[str]]:
    """What to put before a command to run it on each kind of processor that this one can be."""
    if run(PROBE).stdout.strip() == "True":
        return {"no VNNI": []}
    if "cpuid_fault" not in Path("/proc/cpuinfo").read_text():
        print("This processor cannot hide its VNNI. Run this also on one that has none.")
        return {"VNNI": []}
    run(["cc", "-O2", "-shared", "-fPIC", "-o", scratch / "only_avx2.so", Path(__file__).with_name("only_avx2.c")])
    hidden = ["env", f"LD_PRELOAD={scratch / 'only_avx2.so'}"]
    assert run([*hidden, *PROBE]).stdout.strip() == "True", "VNNI was not hidden"
    return {"VNNI": [], "no VNNI": hidden}


def scores(prefix: list[str], model: str, precision: str, manifest: Path) -> tuple[pd.DataFrame, float]:
    out = Path(tempfile.mkdtemp(dir=manifest.parent), "scores.csv")  # or predict would resume from the last run
    cost = timed(*prefix, *AFFECTMAP, "predict", "--model", model, "--precision", precision, "--out", out, manifest)
    return pd.read_csv(out).set_index(["file", "start"])[list(DIMENSIONS)], cost.cpu_seconds


def triple(values: pd.Series, form: str) -> str:
    return " / ".join(format(value, form) for value in values)


parser.add_argument("--model", action="append", help="a name or a folder; default: tuned and whisper")
parser.add_argument("--every", type=int, default=1, help="score only every Nth clip")
with benchmark() as (corpora, scratch):
    options, passes = parser.parse_args(), True
    pd.DataFrame({"file": clip_files(corpora)[:: options.every]}).to_csv(manifest := scratch / "m.csv", index=False)
    kinds = processors(scratch)
    row("model", "processor", "clips", f"within {TOLERANCE}", "root mean square", "largest", "CPU s", "CPU s at fp32")
    for model in options.model or ["tuned", "whisper"]:
        run([*AFFECTMAP, "predict", "--model", model, "--precision", "fast", clip_files(corpora)[0]])  # fills the cache
        exact, exact_seconds = scores([], model, "fp32", manifest)
        for kind, prefix in kinds.items():
            fast, seconds = scores(prefix, model, "fast", manifest)
            moves = (fast - exact).abs().dropna(how="all")
            shares = (moves < TOLERANCE).mean()
            passes &= bool(shares.min() >= SHARE)
            sizes = triple((moves**2).mean() ** 0.5, ".4f"), triple(moves.max(), ".3f")
            row(model, kind, len(moves), triple(shares, ".1%"), *sizes, seconds, exact_seconds)
    sys.exit(None if passes else f"Under {SHARE:.0%} of some scores stay within {TOLERANCE}.")
