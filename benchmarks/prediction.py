"""affectmap predict against openSMILE's eGeMAPS features alone; start-up; memory on three hours."""

import statistics

import affectmap
from affectmap.scale import DIMENSIONS
from benchmarks.inputs import OPEN_CORPORA, clip_files, long_files, stereo_48k
from benchmarks.measure import benchmark, python, row, timed
from benchmarks.peers import opensmile_seconds
from tests.support.commands import AFFECTMAP

with benchmark() as (corpora, scratch):
    folders, files = [corpora / name for name in OPEN_CORPORA], clip_files(corpora)
    inputs = {"the three corpora": (folders, files)}
    for shape, folder in (
        ("48 kHz stereo", stereo_48k(corpora, scratch / "a")),
        ("two hour-long files", long_files(corpora, scratch / "b")),
    ):
        inputs[shape] = [folder], list(map(str, folder.iterdir()))
    row("input", "openSMILE s", "command s", "ratio", "Python ratio", "ratio at --precision fast")
    for shape, (paths, listed) in inputs.items():
        peer, ours = opensmile_seconds(listed, scratch), timed(*AFFECTMAP, "predict", *paths).seconds
        in_python = python("import affectmap; affectmap.load().predict(sys.argv[1:])", *paths).seconds
        fast = timed(*AFFECTMAP, "predict", "--precision", "fast", *paths).seconds
        row(shape, peer, ours, peer / ours, peer / in_python, peer / fast)

    for name, arguments in (("one clip, s", ["predict", files[0]]), ("--help, s", ["--help"])):
        row(name, statistics.median(timed(*AFFECTMAP, *arguments).seconds for _ in range(5)))
    cost = timed(*AFFECTMAP, "predict", "--window", 3, "--hop", 1, long_files(corpora, scratch / "c", 1, 3))
    row("three hours, --window 3 --hop 1: s, MB", *cost[:2])
    exact, fast = (affectmap.load(precision=precision).predict(folders) for precision in ("fp32", "fast"))
    row("scored ok", f"{(exact['status'] == 'ok').sum()} of {len(exact)}")
    moves = (exact[list(DIMENSIONS)] - fast[list(DIMENSIONS)]).abs()
    row("share of fast scores within 0.02 of fp32", *(moves < 0.02).mean().tolist())
