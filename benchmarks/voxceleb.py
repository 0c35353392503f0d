"""The voxceleb recipe on CREMA-D laid out as VoxCeleb, with generated noise and rooms; and stage 0 on 100,000 entries.

The folder of corpora must also hold crema-d.
"""

import random
from collections import defaultdict
from pathlib import Path

import numpy as np

from affectmap.corpora.reading import read_corpus
from benchmarks.inputs import samples_of
from benchmarks.measure import benchmark, row, timed
from tests.support.commands import RUN_SH, result
from tests.support.speech import write
from tests.support.voxceleb import write_noises_and_rooms

HELD_OUT, CLIPS_JOINED = 20, 3
SMALL = """
[augmentation]
subset = 2000
[examples]
min_chunk = 100
max_chunk = 200
num_repeats = 50
frames_per_iter = 12000000
[network]
widths = [96, 96, 96, 96, 256]
embedding_size = 96
[training]
jobs_initial = 2
jobs_final = 2
"""
TRAINED = SMALL + "epochs = 4\ninitial_rate = 0.002\nfinal_rate = 0.0002\n"
UNTRAINED = SMALL + "epochs = 0.01\ninitial_rate = 1e-20\nfinal_rate = 1e-20\n"


def lay_out(crema_d: Path, parent: Path) -> None:
    """No clip is used twice, and each joined utterance mixes sentences and emotions at random."""
    files = defaultdict(list)
    for utterance in read_corpus("crema-d", crema_d).utterances:
        files[utterance.speaker].append(utterance.file)
    draw = random.Random(0)
    held_out = draw.sample(sorted(files), HELD_OUT)
    for speaker, own in files.items():
        draw.shuffle(own)
        for number in range(len(own) // CLIPS_JOINED):
            joined = np.concatenate([samples_of(file) for file in own[CLIPS_JOINED * number :][:CLIPS_JOINED]])
            write(
                parent / f"voxceleb1/{'test' if speaker in held_out else 'dev'}/wav/id{speaker}/v/{number:05}.wav",
                joined,
            )
    write_noises_and_rooms(parent, 12)


def many_entries(parent: Path) -> Path:
    for number in range(100_000):
        path = (
            parent
            / f"voxceleb1/{'dev' if number >= 4000 else 'test'}/wav/id{number // 100:05}/v{number // 10}/{number}.wav"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return parent


with benchmark() as (corpora, scratch):
    voxceleb = [RUN_SH, "--recipe", "voxceleb", "--work", scratch]
    lay_out(corpora / "crema-d", scratch / "corpora")
    row("network", "s", "speakers", "trials", "EER", "minDCF 0.01", "minDCF 0.001")
    for name, settings in (("trained", TRAINED), ("untrained", UNTRAINED)):
        (scratch / "config.toml").write_text(settings)
        cost = timed(*voxceleb, "--corpora", scratch / "corpora", "--name", name, "--config", scratch / "config.toml")
        row(name, round(cost.seconds), *result(scratch, name, "verification").to_dict("records")[0].values())
    timed(RUN_SH, "--recipe", "open", "--work", scratch, "--corpora", corpora, "--test", "emodb", "--train", "emotale",
          "--extractor", scratch / "exp/trained/extractor")  # fmt: skip
    row("open on that extractor: speaker CCC", *result(scratch, "open", "scores").query("protocol == 'speaker'")["ccc"])
    row(
        "stage 0 on 100,000 entries: s, MB",
        *timed(*voxceleb, "--corpora", many_entries(scratch / "many"), "--stop-stage", 0)[:2],
    )
