"""Sounds that are made, not recorded: more kinds of noise than any collection holds, and rare kinds of speech."""

import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal

from affectmap.audio import degrade
from affectmap.audio.source import SAMPLE_RATE
from affectmap.corpora.synthetic import synthesise

LENGTH = 6 * SAMPLE_RATE


def _between(low: float, high: float, random: np.random.Generator) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _wander(per_second: float, random: np.random.Generator, length: int = LENGTH) -> np.ndarray:
    knots = random.standard_normal(int(per_second * length / SAMPLE_RATE) + 2)
    return np.interp(np.linspace(0, len(knots) - 1, length), np.arange(len(knots)), knots)


def _gate(random: np.random.Generator) -> np.ndarray:
    """On and off, as beeps, chirps and rings are."""
    phase = np.cumsum(_between(0.5, 10, random) * np.exp(random.uniform(0, 0.6) * _wander(3, random))) / SAMPLE_RATE
    return scipy.ndimage.uniform_filter1d(1.0 * (phase % 1 < random.uniform(0.15, 0.8)), int(_between(8, 800, random)))


def _coloured(sound: np.ndarray, random: np.random.Generator) -> np.ndarray:
    spectrum, knots = scipy.fft.rfft(sound), random.integers(3, 24)
    decibels = np.interp(np.linspace(0, 1, len(spectrum)) ** 0.5, np.linspace(0, 1, knots), random.normal(0, 8, knots))
    return scipy.fft.irfft(spectrum * 10 ** (decibels / 20), len(sound))


def _rushing(random: np.random.Generator) -> np.ndarray:
    """Wind, surf, traffic and fans."""
    layers = (
        _coloured(degrade.coloured_noise(LENGTH, random.uniform(0, 2), random), random)
        * np.exp(random.uniform(0, 1.2) * _wander(_between(0.3, 30, random), random))
        for _ in range(random.integers(1, 4))
    )
    return np.sum([layer / layer.std() for layer in layers], axis=0)


def _tonal(random: np.random.Generator) -> np.ndarray:
    """Hum, engines, sirens, beeps, whistles and birds."""
    sound, gate = np.zeros(LENGTH), _gate(random) if random.random() < 0.6 else 1
    for _ in range(random.integers(1, 3)):
        glide = random.choice([0, 0, 0.01, 0.1, 0.3]) * _wander(_between(0.3, 25, random), random)
        pitch = _between(45, 5000, random) * np.exp(glide)
        phase, slope = 2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE, random.uniform(0, 2.5)
        for harmonic in range(1, random.choice([1, 1, 3, 8, 25]) + 1):
            sound += np.sin(harmonic * phase) * (harmonic * pitch < 7800) * random.random() / harmonic**slope
    return sound * gate


def _struck(random: np.random.Generator) -> np.ndarray:
    """Knocks, steps, drips and keys."""
    sound, blows = np.zeros(2 * LENGTH), [degrade.knock(random) for _ in range(random.integers(1, 5))]
    for start in random.integers(LENGTH, size=int(_between(3, 120, random))):
        blow = blows[random.integers(len(blows))]
        sound[start : start + len(blow)] += blow * _between(0.1, 1, random)
    return sound[:LENGTH]


def _bubbling(random: np.random.Generator) -> np.ndarray:
    """Streams and boiling: short rising tones."""
    sound, usual = np.zeros(2 * LENGTH), _between(250, 2500, random)
    for start in random.integers(LENGTH, size=int(_between(10, 800, random))):
        progress = np.linspace(0, 1, int(SAMPLE_RATE * _between(0.01, 0.12, random)))
        pitch = usual * _between(0.4, 2, random) * (1 + random.uniform(0, 0.6) * progress)
        bubble = np.sin(2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE) * np.exp(-4 * progress)
        sound[start : start + len(bubble)] += bubble * _between(0.05, 1, random)
    return sound[:LENGTH]


def texture(random: np.random.Generator) -> np.ndarray:
    sound = (_rushing, _tonal, _struck, _bubbling)[random.choice(4, p=[0.3, 0.35, 0.2, 0.15])](random)
    return (sound / (sound.std() or 1)).astype(np.float32)


def whispered(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The same words on noise in place of the voice, with the weak low end of a real whisper."""
    _, _, spectrum = scipy.signal.stft(samples, nperseg=320)
    power = scipy.ndimage.gaussian_filter1d(np.abs(spectrum) ** 2, 2.5, axis=0)
    envelope = np.sqrt(power) / (power.sum(axis=0) + 0.01 * power.sum(axis=0).max()) ** 0.15
    _, _, noise = scipy.signal.stft(random.standard_normal(len(samples), np.float32), nperseg=320)
    breath = scipy.signal.istft(envelope * noise, nperseg=320)[1][: len(samples)]
    return degrade.high_pass(breath, random.uniform(400, 1200), 2)


def strained(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The same words on a high, level and unsteady pitch, as when they are wept or screamed."""
    _, _, spectrum = scipy.signal.stft(samples, nperseg=320)
    envelope = np.sqrt(scipy.ndimage.gaussian_filter1d(np.abs(spectrum) ** 2, 2.5, axis=0))
    melody = random.uniform(0.02, 0.14) * _wander(_between(1, 6, random), random, len(samples))
    pitch = _between(220, 520, random) * np.exp(melody + random.uniform(0, 0.03) * _wander(14, random, len(samples)))
    phase = (2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE % (2 * np.pi)).astype(np.float32)
    pulses = sum(np.cos(harmonic * phase) for harmonic in range(1, int(7800 / pitch.max())))
    voice = pulses + _between(0.03, 0.6, random) * random.standard_normal(len(samples), np.float32)
    _, _, source = scipy.signal.stft(voice / voice.std(), nperseg=320)
    # Hissing consonants stay as they were, and a wail holds on through the weak ones.
    is_voiced = envelope[:20].mean(axis=0) > 2 * envelope[60:].mean(axis=0)
    evened = envelope / (envelope.sum(axis=0) / envelope.sum(axis=0).max() + 0.05) ** random.uniform(0, 0.5)
    voiced = evened * source / np.sqrt(np.mean(np.abs(source) ** 2))
    return scipy.signal.istft(np.where(is_voiced, voiced, spectrum), nperseg=320)[1][: len(samples)].astype(np.float32)


def synthetic_voice(random: np.random.Generator) -> np.ndarray:
    """A speech synthesiser's output is speech too."""
    speaker, text = random.integers(10_000, 1_000_000, 2).tolist()
    return synthesise(speaker, text, random.uniform(1, 5, 3), random, int(random.integers(3, 12))).astype(np.float32)
