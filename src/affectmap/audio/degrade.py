"""Ways in which recordings get changed or damaged. Training augments with them, and the audit tests against them."""

import io
from collections.abc import Sequence

import numpy as np
import scipy.fft
import scipy.signal
import soundfile
import soxr

from affectmap.audio.source import SAMPLE_RATE


def coloured_noise(length: int, slope: float, random: np.random.Generator) -> np.ndarray:
    """Noise of unit power whose spectrum falls as 1/f^slope: 0 is white, 1 pink, 2 brown."""
    noise = random.standard_normal(scipy.fft.next_fast_len(length, real=True), dtype=np.float32)
    if slope:
        hertz = np.maximum(scipy.fft.rfftfreq(len(noise), 1 / SAMPLE_RATE), 50).astype(np.float32)
        noise = scipy.fft.irfft(scipy.fft.rfft(noise) * hertz ** (-slope / 2), len(noise))
    return noise[:length] / noise[:length].std()


def add_noise(samples: np.ndarray, snr_db: float, random: np.random.Generator, slope: float = 0) -> np.ndarray:
    return mix(samples, coloured_noise(len(samples), slope, random), snr_db)


def high_pass(samples: np.ndarray, hertz: float, order: int = 4) -> np.ndarray:
    sections = scipy.signal.butter(order, hertz, "highpass", fs=SAMPLE_RATE, output="sos")
    return scipy.signal.sosfilt(sections, samples).astype(np.float32)


def through_rate(samples: np.ndarray, sample_rate: float) -> np.ndarray:
    return soxr.resample(soxr.resample(samples, SAMPLE_RATE, sample_rate), sample_rate, SAMPLE_RATE)


def through_mp3(samples: np.ndarray, compression: float = 0.8) -> np.ndarray:
    """Encode and decode. The default gives about 32 kbit/s."""
    encoded = io.BytesIO()
    scaled = samples * (0.9 / np.abs(samples).max())
    soundfile.write(encoded, scaled, SAMPLE_RATE, format="MP3", compression_level=compression)
    encoded.seek(0)
    return soundfile.read(encoded, dtype="float32")[0]


def room_response(decay_seconds: float, direct_db: float, random: np.random.Generator) -> np.ndarray:
    """A direct sound, then noise that falls by 60 dB in `decay_seconds` and has `direct_db` less energy."""
    length = int(decay_seconds * SAMPLE_RATE)
    response = coloured_noise(length, random.uniform(0, 0.6), random) * np.logspace(0, -3, length, dtype=np.float32)
    response[:40] = 0
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0] = 1
    return response


def reverberate(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    return scipy.signal.fftconvolve(samples, response)[: len(samples)]


def change_speed(samples: np.ndarray, factor: float) -> np.ndarray:
    return samples if factor == 1 else soxr.resample(samples, SAMPLE_RATE * factor, SAMPLE_RATE)


def through_telephone(samples: np.ndarray, codec: str = "GSM610", order: int = 4) -> np.ndarray:
    """300 to 3,400 Hz, through one of libsndfile's telephone codecs: GSM610, ULAW, ALAW or G721_32."""
    sections = scipy.signal.butter(order, [300, 3400], "bandpass", fs=8000, output="sos")
    narrow = scipy.signal.sosfilt(sections, soxr.resample(samples, SAMPLE_RATE, 8000))
    encoded, gain = io.BytesIO(), 0.7 / (np.abs(narrow).max() or 1)
    soundfile.write(encoded, narrow * gain, 8000, codec, format="WAV")
    encoded.seek(0)
    decoded = soundfile.read(encoded, len(narrow), dtype="float32")[0]
    return np.resize(soxr.resample(decoded / np.float32(gain), 8000, SAMPLE_RATE), len(samples))


def excerpt(sound: np.ndarray, length: int, random: np.random.Generator) -> np.ndarray:
    """A random stretch of a sound, looped if need be, at unit power. A nearly silent stretch is not blown up."""
    stretch = sound.take(np.arange(length) + random.integers(len(sound)), mode="wrap")
    return stretch / np.float32(max(stretch.std(), 0.05 * sound.std()))


def babble(voices: Sequence[np.ndarray], count: int, length: int, random: np.random.Generator) -> np.ndarray:
    """`count` of the voices at once, at unit power."""
    mixed = np.sum([excerpt(voices[index], length, random) for index in random.integers(len(voices), size=count)], 0)
    return mixed / mixed.std()


def own_babble(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A crowd made of a clip itself, backwards and at other pitches, so that it needs no one else's speech."""
    voices = [change_speed(samples[::-1].copy(), speed) for speed in (0.75, 0.875, 1.125, 1.25)]
    return babble(voices, 8, len(samples), random)


def mix(samples: np.ndarray, sound: np.ndarray, snr_db: float) -> np.ndarray:
    """Add a sound of unit power. The ratio is that of whole-signal power."""
    return samples + sound * np.float32(samples.std() * 10 ** (-snr_db / 20))


def knock(random: np.random.Generator) -> np.ndarray:
    """A blow on a door or a table, with a peak of 1: a burst of noise and a few resonances that die away."""
    time = np.arange(int(SAMPLE_RATE * random.uniform(0.05, 0.3))) / SAMPLE_RATE
    sound = coloured_noise(len(time), random.uniform(0, 2), random) * random.uniform(0.05, 2)
    for hertz in np.exp(random.uniform(np.log(70), np.log(2500), random.integers(4))):
        sound = sound + np.sin(2 * np.pi * hertz * time)
    sound = sound * np.exp(-random.uniform(2, 7) * time / time[-1])
    return (sound / np.abs(sound).max()).astype(np.float32)
