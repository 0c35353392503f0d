"""Generated noise and rooms in the layouts of MUSAN and RIRS_NOISES."""

import numpy as np

from affectmap.audio import degrade
from tests.support.speech import RATE, speech, write


def write_noises_and_rooms(parent, count=4):
    random = np.random.default_rng(0)
    for number in range(count):
        noise = degrade.coloured_noise(int(random.uniform(0.6, 3) * RATE), random.uniform(0, 2), random)
        write(parent / f"musan/noise/free-sound/noise, {number}.wav", 0.1 * noise * np.linspace(0.2, 1, len(noise)))
        pitch = np.repeat(110 * 2 ** (random.integers(36, size=20) / 12), RATE // 4)
        tune = sum(np.sin(2 * np.pi * harmonic * np.cumsum(pitch) / RATE) / harmonic for harmonic in (1, 2, 3))
        write(parent / f"musan/music/fma/music-{number}.wav", 0.2 * tune)
        write(parent / f"musan/speech/librivox/speech-{number}.wav", speech(900 + number, syllables=20))
        for size, decay in (("smallroom", 0.15), ("mediumroom", 0.4)):
            response = degrade.room_response(decay * random.uniform(0.7, 1.3), 3, random)
            write(parent / f"rirs/RIRS_NOISES/simulated_rirs/{size}/Room001/Room001-0000{number}.wav", 0.9 * response)
