"""From the detector's probabilities to stretches of speech, and the level of that speech. Neither depends on gain."""

import numpy as np

from affectmap.audio.detector import FRAMES_PER_SECOND, HOP
from affectmap.audio.source import SAMPLE_RATE
from affectmap.audio.spool import Samples, joined, parts_of

SHORTEST_SECONDS = 0.25
LIKELY, SURE = 0.25, 0.72
SURE_REACH = 3  # frames on each side that are averaged, so that one sure frame is not enough
LIKELY_REACH = 30  # a likely frame is speech only this near to a sure one
BRIDGE_REACH = 4  # gaps of up to twice this are stops and breaths, not pauses
MARK_CONTEXT = SURE_REACH + LIKELY_REACH + 2 * BRIDGE_REACH
ACTIVE_RATIO = 30  # blocks within 15 dB of the active level count as active, as in ITU-T P.56


def frames_in(seconds: float) -> int:
    return round(seconds * FRAMES_PER_SECOND)


def sum_near(values: np.ndarray, reach: int) -> np.ndarray:
    """For each frame, the sum over those within `reach` of it."""
    return np.convolve(values, np.ones(2 * reach + 1))[reach : len(values) + reach] if len(values) else values * 1.0


def near(marks: np.ndarray, reach: int) -> np.ndarray:
    return sum_near(marks, reach) > 0


def bridged(marks: np.ndarray, reach: int) -> np.ndarray:
    """With gaps of up to twice `reach` frames filled."""
    margin = np.zeros(reach, bool)
    return ~near(~near(np.concatenate([margin, marks, margin]), reach), reach)[reach : len(marks) + reach]


def speech_marks(probabilities: np.ndarray) -> np.ndarray:
    sure = sum_near(probabilities, SURE_REACH) > SURE * (2 * SURE_REACH + 1)
    return bridged((probabilities > LIKELY) & near(sure, LIKELY_REACH), BRIDGE_REACH)


def runs(marks: np.ndarray) -> np.ndarray:
    """The first and stop frame of each run of marks, as rows."""
    padded = np.concatenate([[False], marks, [False]])
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def block_power(samples: Samples) -> np.ndarray:
    parts = parts_of(samples, stop=len(samples) // HOP * HOP)
    rows = (part.reshape(-1, HOP).astype(np.float32, copy=False) for part in parts)
    return joined(np.einsum("ij,ij->i", blocks, blocks) for blocks in rows) / HOP


def mean_of_active(power: np.ndarray) -> float:
    """The power of the active blocks, which pauses do not lower."""
    level = float(power.mean())
    for _ in range(4):
        level = float(power[power >= level / ACTIVE_RATIO].mean())
    return level


def active_blocks(samples: Samples) -> np.ndarray:
    power = block_power(samples)
    return power >= mean_of_active(power) / ACTIVE_RATIO


def seconds_of(marks: np.ndarray) -> float:
    return int(np.count_nonzero(marks)) * HOP / SAMPLE_RATE
