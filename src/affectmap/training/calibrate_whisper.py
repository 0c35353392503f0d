"""Measure the statistics that Whisper's 8-bit arithmetic needs, and write them into the package.

python -m affectmap.training.calibrate_whisper FOLDER...

Run it after a change to the bundled extractor's model, depth or input, on folders of speech that may train it.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from affectmap.audio.condition import condition
from affectmap.audio.cutting import Piece, read_whole
from affectmap.audio.degrade import add_noise, reverberate, room_response, through_rate
from affectmap.audio.source import SAMPLE_RATE, Recording, UnusableAudio
from affectmap.corpora.named import audio_files
from affectmap.errors import reported, say
from affectmap.extractors.catalogue import find_extractor
from affectmap.extractors.whisper.calibration import calibrate, calibration_file, write_calibration
from affectmap.extractors.whisper.encoder import Encoder
from affectmap.extractors.whisper.weights import Weights

CLIPS_OF_A_FOLDER = 100
LONGEST_SECONDS = 5
SHARE_OF_EACH_DAMAGE = 0.1


def _perhaps_damaged(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    if random.random() < SHARE_OF_EACH_DAMAGE:
        samples = reverberate(samples, room_response(random.uniform(0.2, 0.8), random.uniform(0, 10), random))
    if random.random() < SHARE_OF_EACH_DAMAGE:
        samples = add_noise(samples, random.uniform(10, 30), random, slope=random.uniform(0, 2))
    return through_rate(samples, 8000) if random.random() < SHARE_OF_EACH_DAMAGE else samples


def _varied_speech(folders: list[Path]) -> Iterator[np.ndarray]:
    random = np.random.default_rng(0)
    for folder in folders:
        for file in random.permutation(list(audio_files(folder)))[:CLIPS_OF_A_FOLDER].tolist():
            with suppress(UnusableAudio):
                clean = condition(read_whole(Recording(file)), normalise=False).samples.astype(np.float32)
                damaged = _perhaps_damaged(clean[: LONGEST_SECONDS * SAMPLE_RATE], random)
                yield condition(Piece(damaged[:, None], SAMPLE_RATE), normalise=True).samples


def main(folders: list[Path]) -> None:
    settings = find_extractor("whisper").settings
    encoder, weights = Encoder(settings, "fp32"), Weights(settings)
    inputs = (part for samples in _varied_speech(folders) for part in encoder.log_mels(samples))
    write_calibration(calibration_file(weights), calibrate(weights, inputs))
    say(f"Wrote {calibration_file(weights)}")


if __name__ == "__main__":
    with reported():
        main(list(map(Path, sys.argv[1:])) or sys.exit(__doc__))
