"""The memory that the voxceleb recipe's stages take on the submit node, for each utterance.

Every utterance is a link to one short clip, under names as long as VoxCeleb's. No copies are made: stage 2 is measured
until it submits its jobs, and stages 3 and 4 hold 1.8 times as many rows with the published settings.
"""

import os
import shutil

from benchmarks.measure import benchmark, row, timed
from tests.support.commands import RUN_SH
from tests.support.speech import RATE, speech, write
from tests.support.voxceleb import write_noises_and_rooms

SIZES = (2_000, 20_000)
SMALL = """
[filter]
min_frames = 25
[examples]
min_chunk = 25
max_chunk = 25
num_repeats = 2
[network]
widths = [8, 8, 8, 8, 8]
embedding_size = 8
[training]
epochs = 1
jobs_initial = 1
jobs_final = 1
[augmentation]
"""


def peaks(folder, count):
    clip = write(folder / "clip.wav", speech()[: RATE // 2])
    for number in range(count):
        part = "dev" if number >= 200 else "test"
        path = folder / f"corpora/voxceleb1/{part}/wav/id{number // 100:05}/{number // 10:011}/{number % 10:05}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        os.link(clip, path)
    write_noises_and_rooms(folder / "corpora")
    config = folder / "config.toml"
    command = [RUN_SH, "--recipe", "voxceleb", "--work", folder, "--corpora", folder / "corpora", "--config", config]
    config.write_text(f"{SMALL}subset = 0\n")
    megabytes = [timed(*command, "--nj", 1, "--stage", stage, "--stop-stage", stage).megabytes for stage in range(7)]
    config.write_text(f"{SMALL}subset = {count * 4 // 5}\n")
    refused = [*command, "--stage", 2, "--cmd", shutil.which("false")]
    megabytes[2] = timed("bash", "-c", '! "$@"', "-", *refused).megabytes
    return megabytes


with benchmark(corpora=False) as (_, scratch):
    row("stage", *(f"MB for {count:,}" for count in SIZES), "kB an utterance")
    for stage, (small, large) in enumerate(zip(*(peaks(scratch / str(count), count) for count in SIZES), strict=True)):
        row(stage, small, large, 1024 * (large - small) / (SIZES[1] - SIZES[0]))
