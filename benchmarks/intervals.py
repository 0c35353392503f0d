"""How often the 95% intervals cover the truth, and how often `compare` parts two equally good systems."""

import numpy as np
import pandas as pd

from affectmap.evaluation.centroids import Contrast, measure_contrast
from affectmap.evaluation.compare import compare_systems, system_of
from benchmarks.measure import row
from tests.support.simulation import World, covers, predictions_of

DRAWS, COMPARISONS = 4000, 1000
WORLDS = {
    "typical": World(),
    "15 clips each, small biases": World(15, 0.1, 0.5),
    "biases larger than the noise": World(40, 0.5, 0.3),
    "uneven numbers of clips": World(30, unevenness=0.7),
    "a poor system": World(40, 0.3, 1.5),
}


def distance_is_covered(world: World, count: int, random: np.random.Generator) -> bool:
    speakers, is_angry, scores = world.draw_emotions(count, random)
    rows = pd.DataFrame({"person": speakers, "emotion": np.where(is_angry, "angry", "sad"), "activation": scores})
    measures = measure_contrast(rows, Contrast("activation", "angry", "sad"))
    return measures["low"] < 1 < measures["high"]


def is_called_different(world: World, count: int, random: np.random.Generator) -> bool:
    speakers, truth, *scores = world.draw(count, random)
    systems = [
        system_of(name, predictions_of(speakers, truth, each), {}, "c") for name, each in zip("ab", scores, strict=True)
    ]
    return compare_systems(systems).table["verdict"].item() != "no clear difference"


random = np.random.default_rng(0)
row("simulation", "speakers", "CCC %", "distance %", "paired difference %", "called different %")
for name, world in WORLDS.items():
    for count in (5, 10, 18):
        concordance, difference = np.mean([covers(world, count, random) for _ in range(DRAWS)], axis=0)
        distance = np.mean([distance_is_covered(world, count, random) for _ in range(DRAWS)])
        calls = [is_called_different(world, count, random) for _ in range(COMPARISONS * (name == "typical"))]
        row(name, count, 100 * concordance, 100 * distance, 100 * difference, 100 * np.mean(calls) if calls else "")
