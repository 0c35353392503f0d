"""Whose speech each channel holds. Channels are never averaged, since two microphones can cancel each other."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from affectmap.audio.cutting import Piece, resampled
from affectmap.audio.detector import CONTEXT_FRAMES, TINY, band_power, bundled_detector
from affectmap.audio.speech import MARK_CONTEXT, near, speech_marks, sum_near
from affectmap.audio.spool import Samples, parts_of

REACH = 10  # frames on each side over which two channels are compared
ECHO_REACH = 15  # a copy can be heard this much before or after its source is
CHANNEL_CONTEXT = CONTEXT_FRAMES + MARK_CONTEXT + ECHO_REACH + 2 * REACH
# Speech that two channels share stays with the main one unless the other is this much louder.
HANDICAP_DB = 7
CROSSTALK_DB, FAINT_DB = 9, 12
ONE_SIGNAL_CORRELATION = 0.97


class Activity(NamedTuple):
    """Each is of shape (channels, frames)."""

    speech: np.ndarray
    crosstalk: np.ndarray  # a far fainter copy of another channel's speech
    own: np.ndarray  # each voice is some one channel's own


def _same_sound(amplitudes: np.ndarray, louder: np.ndarray, gap_db: np.ndarray) -> np.ndarray:
    """Whether two spectra have one shape. The fainter a copy is, the more noise may blur it."""
    own_power, louder_power = np.square(amplitudes).sum(axis=1), np.square(louder).sum(axis=1)
    cosine = (amplitudes * louder).sum(axis=1) / np.sqrt(own_power * louder_power.astype(float) + TINY)
    likeness = sum_near(cosine * louder_power, REACH) / (sum_near(louder_power, REACH) + TINY)
    return likeness > np.interp(gap_db, [0, 10, 20, 26], [0.8, 0.68, 0.55, 0])


def activity_of(powers: Sequence[np.ndarray], speech: np.ndarray, main: int) -> Activity:
    """`main` is the index of the channel that wins a close contest."""
    loudness = np.array([sum_near(power.sum(axis=1), REACH) for power in powers])
    crosstalk, own = np.zeros_like(speech), speech.copy()
    decibels = 10 * np.log10(loudness + TINY)
    talking = np.flatnonzero(speech.any(axis=1)).tolist()
    amplitudes = {index: np.sqrt(powers[index]) for index in talking} if len(talking) > 1 else {}
    for index, other in permutations(amplitudes, 2):
        gap = decibels[other] - decibels[index]
        # Noise hides the shape of a faint copy, but not that it is far below the channel's own voice.
        is_faint = (gap > CROSSTALK_DB) & (_peak_near(decibels[index]) - decibels[index] > FAINT_DB)
        shared = (_same_sound(amplitudes[index], amplitudes[other], gap) | is_faint) & near(speech[other], ECHO_REACH)
        # Among the other channels the first has a smaller handicap, so that the order is never in doubt.
        handicap = HANDICAP_DB * (int(other == main) - int(index == main)) or 1e-3 * (index - other)
        crosstalk[index] |= _mostly(shared & (gap > CROSSTALK_DB), speech[index])
        own[index] &= ~_mostly(shared & (gap + handicap > 0), speech[index])
    return Activity(speech, crosstalk, own)


def _peak_near(values: np.ndarray) -> np.ndarray:
    reach = CHANNEL_CONTEXT - 3 * REACH
    return np.lib.stride_tricks.sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1).max(axis=1)


def _mostly(flags: np.ndarray, speech: np.ndarray) -> np.ndarray:
    return speech & (2 * sum_near(flags & speech, REACH) > sum_near(speech, REACH))


def detect(samples: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """The band powers and the speech marks of each channel of 16 kHz samples.

    Samples that are not numbers are marked as speech, so that the row that holds them reports them.
    """
    powers, marks = [], []
    for channel in samples.T:
        with np.errstate(invalid="ignore", over="ignore"):
            power = band_power(channel)
        broken = ~np.isfinite(power.sum(axis=1))
        power[broken] = 0
        powers.append(power)
        marks.append(speech_marks(bundled_detector().of_power(power)) | near(broken, REACH))
    return powers, np.array(marks)


def _speech_energies(powers: Sequence[np.ndarray], speech: np.ndarray) -> list[float]:
    return [power[marks].sum(dtype=float) for power, marks in zip(powers, speech, strict=True)]


def loudest_speech(powers: Sequence[np.ndarray], speech: np.ndarray) -> int:
    """The index of the channel whose speech has most energy. Hum and music do not count."""
    return int(np.argmax(_speech_energies(powers, speech)))


def _products(samples: np.ndarray) -> np.ndarray:
    thinned = np.array(samples[::3].T, float, order="C")
    with np.errstate(invalid="ignore"):
        thinned -= thinned.sum(axis=1, keepdims=True) / max(thinned.shape[1], 1)
        return thinned @ thinned.T


def shares_of_one_signal(samples: Samples) -> np.ndarray | None:
    """Each channel's power, if all hold one signal or silence, as most stereo files do. That needs no detector."""
    products = np.sum([_products(part) for part in parts_of(samples)], axis=0)
    powers = products.diagonal()
    loudest = powers.argmax()
    alike = np.abs(products[loudest]) >= ONE_SIGNAL_CORRELATION * np.sqrt(powers * powers[loudest])
    return powers if alike.all() else None


def main_channel(samples: Samples, sample_rate: float) -> int:
    """The channel with most speech, counted from 1."""
    if samples.shape[1] == 1:
        return 1
    if (powers := shares_of_one_signal(samples)) is None:
        powers = np.sum([_speech_energies(*detect(resampled(part, sample_rate))) for part in parts_of(samples)], axis=0)
    return 1 + int(powers.argmax())


def choose_channel(piece: Piece) -> int:
    return main_channel(piece.samples, piece.sample_rate)
