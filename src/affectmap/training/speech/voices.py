"""Kinds of speech that the corpora hold too little of, made from the kinds that they do hold."""

import numpy as np
import scipy.ndimage
import scipy.signal

from affectmap.audio import degrade
from affectmap.audio.source import SAMPLE_RATE
from affectmap.audio.textures import between, wander
from affectmap.corpora.synthetic import synthesise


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
    melody = random.uniform(0.02, 0.16) * wander(between(1, 6, random), random, len(samples))
    pitch = between(240, 620, random) * np.exp(melody + random.uniform(0, 0.03) * wander(14, random, len(samples)))
    phase = (2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE % (2 * np.pi)).astype(np.float32)
    pulses = sum(np.cos(harmonic * phase) for harmonic in range(1, int(7800 / pitch.max())))
    voice = pulses + between(0.03, 0.6, random) * random.standard_normal(len(samples), np.float32)
    _, _, source = scipy.signal.stft(voice / voice.std(), nperseg=320)
    # Hissing consonants stay as they were, and a wail holds on through the weak ones.
    is_voiced = envelope[:20].mean(axis=0) > 2 * envelope[60:].mean(axis=0)
    evened = envelope / (envelope.sum(axis=0) / envelope.sum(axis=0).max() + 0.05) ** random.uniform(0, 0.5)
    voiced = evened * source / np.sqrt(np.mean(np.abs(source) ** 2))
    words = scipy.signal.istft(np.where(is_voiced, voiced, spectrum), nperseg=320)[1][: len(samples)]
    return degrade.high_pass(words, between(100, 1500, random), 1)  # a scream's strength lies in its upper harmonics


def synthetic_voice(random: np.random.Generator) -> np.ndarray:
    """A speech synthesiser's output is speech too."""
    speaker, text = random.integers(10_000, 1_000_000, 2).tolist()
    return synthesise(speaker, text, random.uniform(1, 5, 3), random, int(random.integers(3, 12))).astype(np.float32)
