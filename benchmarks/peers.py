"""The peers of prediction, each on all cores."""

from pathlib import Path

from benchmarks.measure import Cost, python

OPENSMILE = """import opensmile, os, pathlib
smile = opensmile.Smile(
    opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals,
    num_workers=len(os.sched_getaffinity(0)), multiprocessing=False,
)
smile.process_files(pathlib.Path(sys.argv[1]).read_text().splitlines())"""


def opensmile(files: list[str], scratch: Path) -> Cost:
    (scratch / "files").write_text("\n".join(files))
    return python(OPENSMILE, scratch / "files")
