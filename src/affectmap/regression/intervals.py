"""The width of a score's interval, and what in the audio widens it."""

import numpy as np

HANDICAPS = ("little speech", "noise")
ENOUGH_SECONDS, CLEAR_DB = 1.5, 25
# One voice rises and falls by more than this within a sentence. A crowd does not, nor a voice that is drowned.
CROWD_SECONDS, CROWD_DB = 1.5, 6.5


def handicaps_of(quality: np.ndarray) -> np.ndarray:
    """From rows of `Speech.quality`. Both are 0 for a clean sentence and where unknown, and about 1 when severe."""
    seconds, range_db = quality.T
    return np.fmax(np.column_stack([np.log(ENOUGH_SECONDS / seconds), (CLEAR_DB - range_db) / 15]), 0)


def is_crowd(quality: np.ndarray) -> np.ndarray:
    return (quality[:, 0] >= CROWD_SECONDS) & (quality[:, 1] < CROWD_DB)
