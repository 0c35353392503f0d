"""Noises that are made, not recorded: more kinds than any collection holds."""

import numpy as np
import scipy.fft
import scipy.ndimage

from affectmap.audio import degrade
from affectmap.audio.source import SAMPLE_RATE

LENGTH = 6 * SAMPLE_RATE


def between(low: float, high: float, random: np.random.Generator) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def wander(per_second: float, random: np.random.Generator, length: int = LENGTH) -> np.ndarray:
    knots = random.standard_normal(int(per_second * length / SAMPLE_RATE) + 2)
    return np.interp(np.linspace(0, len(knots) - 1, length), np.arange(len(knots)), knots)


def _gate(random: np.random.Generator) -> np.ndarray:
    """On and off, as beeps, chirps and rings are."""
    phase = np.cumsum(between(0.5, 10, random) * np.exp(random.uniform(0, 0.6) * wander(3, random))) / SAMPLE_RATE
    return scipy.ndimage.uniform_filter1d(1.0 * (phase % 1 < random.uniform(0.15, 0.8)), int(between(8, 800, random)))


def _coloured(sound: np.ndarray, random: np.random.Generator) -> np.ndarray:
    spectrum, knots = scipy.fft.rfft(sound), random.integers(3, 24)
    decibels = np.interp(np.linspace(0, 1, len(spectrum)) ** 0.5, np.linspace(0, 1, knots), random.normal(0, 8, knots))
    return scipy.fft.irfft(spectrum * 10 ** (decibels / 20), len(sound))


def _rushing(random: np.random.Generator) -> np.ndarray:
    """Wind, surf, traffic and fans."""
    layers = (
        _coloured(degrade.coloured_noise(LENGTH, random.uniform(0, 2), random), random)
        * np.exp(random.uniform(0, 1.2) * wander(between(0.3, 30, random), random))
        for _ in range(random.integers(1, 4))
    )
    return np.sum([layer / layer.std() for layer in layers], axis=0)


def _tonal(random: np.random.Generator) -> np.ndarray:
    """Hum, engines, sirens, beeps, whistles and birds."""
    sound, gate = np.zeros(LENGTH), _gate(random) if random.random() < 0.6 else 1
    for _ in range(random.integers(1, 3)):
        glide = random.choice([0, 0, 0.01, 0.1, 0.3]) * wander(between(0.3, 25, random), random)
        pitch = between(45, 5000, random) * np.exp(glide)
        phase, slope = 2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE, random.uniform(0, 2.5)
        for harmonic in range(1, random.choice([1, 1, 3, 8, 25]) + 1):
            sound += np.sin(harmonic * phase) * (harmonic * pitch < 7800) * random.random() / harmonic**slope
    return sound * gate


def _struck(random: np.random.Generator) -> np.ndarray:
    """Knocks, steps, drips and keys."""
    sound, blows = np.zeros(2 * LENGTH), [degrade.knock(random) for _ in range(random.integers(1, 5))]
    for start in random.integers(LENGTH, size=int(between(3, 120, random))):
        blow = blows[random.integers(len(blows))]
        sound[start : start + len(blow)] += blow * between(0.1, 1, random)
    return sound[:LENGTH]


def _bubbling(random: np.random.Generator) -> np.ndarray:
    """Streams and boiling: short rising tones."""
    sound, usual = np.zeros(2 * LENGTH), between(250, 2500, random)
    for start in random.integers(LENGTH, size=int(between(10, 800, random))):
        progress = np.linspace(0, 1, int(SAMPLE_RATE * between(0.01, 0.12, random)))
        pitch = usual * between(0.4, 2, random) * (1 + random.uniform(0, 0.6) * progress)
        bubble = np.sin(2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE) * np.exp(-4 * progress)
        sound[start : start + len(bubble)] += bubble * between(0.05, 1, random)
    return sound[:LENGTH]


def texture(random: np.random.Generator) -> np.ndarray:
    sound = (_rushing, _tonal, _struck, _bubbling)[random.choice(4, p=[0.3, 0.35, 0.2, 0.15])](random)
    return (sound / (sound.std() or 1)).astype(np.float32)
