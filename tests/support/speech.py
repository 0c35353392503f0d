"""Synthetic speech for tests."""

import av
import numpy as np
import soundfile
import soxr

from affectmap.corpora.synthetic import PLACES, synthesise

RATE = 16000


def speech(seed=0, emotion="neutral", *, speaker=None, syllables=8):
    """Floats that 16 bits hold exactly, so that every lossless format stores the same signal."""
    place = np.array(PLACES.get(emotion, (3.0, 3.0, 3.0)))
    samples = synthesise(seed if speaker is None else speaker, seed, place, np.random.default_rng(seed), syllables)
    return (np.rint(samples * 32768) / 32768).astype(np.float32)


def write(path, samples, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples if rate == RATE else soxr.resample(samples, RATE, rate), rate, **options)
    return path


def write_coded(path, samples, codec, *, video=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        if video:
            pictures = container.add_stream("mpeg4", rate=5, width=16, height=16)
        track = container.add_stream(codec, rate=RATE, layout="mono")
        if video:
            picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8), format="rgb24")
            container.mux([*pictures.encode(picture), *pictures.encode(None)])
        frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], format="flt", layout="mono")
        frame.sample_rate = RATE
        container.mux([*track.encode(frame), *track.encode(None)])
    return path


def rated_corpus(folder, speakers=4, each=6, seed=0):
    """A manifest's corpus. Returns the manifest's rows."""
    rows = ["file,speaker,emotion,activation,valence,dominance"]
    for speaker in range(speakers):
        for number in range(each):
            emotion = list(PLACES)[number % 4]
            write(folder / f"s{speaker}/{number}.wav", speech(seed + 100 * speaker + number, emotion, speaker=speaker))
            rows.append(f"s{speaker}/{number}.wav,s{speaker},{emotion},{','.join(map(str, PLACES[emotion]))}")
    (folder / "manifest.csv").write_text("\n".join(rows) + "\n")
    return rows
