"""The speech detector and conditioning, on audio that trained nothing, beside Silero VAD."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import affectmap
from affectmap.audio import degrade
from affectmap.audio.condition import condition
from affectmap.audio.cutting import Piece
from affectmap.audio.detector import FRAMES_PER_SECOND, HOP, bundled_detector
from affectmap.audio.sounds import files_matching
from affectmap.audio.source import SAMPLE_RATE, UnusableAudio
from affectmap.audio.speech import active_blocks, block_power, bridged, speech_marks
from affectmap.graph import open_session
from affectmap.scale import DIMENSIONS
from affectmap.training.speech.silero import Silero, framed, model_file
from benchmarks.held_out import PATTERNS, sounds
from benchmarks.inputs import clip_files, samples_of
from benchmarks.measure import benchmark, row

NOISE, MUSIC = ("ambient", "esc-10"), ("game music", "other music")


def is_ok(samples: np.ndarray) -> bool:
    try:
        condition(Piece(samples[:, None], SAMPLE_RATE), normalise=True)
    except UnusableAudio:
        return False
    return True


def audible(clip: np.ndarray) -> np.ndarray:
    """The truth for a clean clip, which owes nothing to either detector: within 30 dB of its peak, less short gaps."""
    power = block_power(degrade.high_pass(clip, 100))
    return bridged(power > np.percentile(power, 95) / 1000, 5)


def trimmed(clip: np.ndarray, marks: Callable[[np.ndarray], np.ndarray] = audible) -> np.ndarray:
    frames = np.flatnonzero(marks(clip))
    return clip[frames[0] * HOP : (frames[-1] + 1) * HOP]


def any_of(collection: list[np.ndarray], length: int, random: np.random.Generator) -> np.ndarray:
    return degrade.excerpt(collection[random.integers(len(collection))], length, random)


def false_alarms(corpora: Path) -> None:
    silero, size = Silero(), 3 * SAMPLE_RATE
    row("3 s windows of", "n", "ok, %", "Silero hears 0.25 s, %")
    for kind in PATTERNS:
        windows = [
            each[at : at + size] for each in sounds(corpora, kind) for at in range(0, len(each) - size + 1, size)
        ]
        theirs = [(silero(0.05 * window) > 0.5).sum() >= 0.25 * FRAMES_PER_SECOND for window in windows]
        row(kind, len(windows), 100 * np.mean(list(map(is_ok, windows))), 100 * np.mean(theirs))


def misses(corpora: Path, clips: list[np.ndarray]) -> None:
    random, size = np.random.default_rng(0), int(0.6 * SAMPLE_RATE)
    weeping = map(samples_of, files_matching(corpora, "ased/*Sad"))
    sentences = (trimmed(clip, active_blocks) for clip in clips)  # without the breaths before and after
    inside = (sentence for sentence in sentences if len(sentence) > size)
    pieces = (clip[random.integers(len(clip) - size) :][:size] for clip in inside)
    for name, audio in (("the corpora's clips", clips), ("0.6 s pieces", pieces), ("ASED's weeping", weeping)):
        outcomes = list(map(is_ok, audio))
        row(f"{name} that are ok", f"{sum(outcomes)} of {len(outcomes)}")


def meetings(corpora: Path) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    turns = [line.split() for path in (corpora / "ami").glob("debug.*.rttm") for line in path.read_text().splitlines()]
    for name in sorted({turn[1] for turn in turns}):
        audio = samples_of(str(corpora / "ami" / f"{name}.wav"))
        times = (np.arange(len(audio) // HOP) + 0.5) / FRAMES_PER_SECOND
        spans = [(float(turn[3]), float(turn[3]) + float(turn[4])) for turn in turns if turn[1] == name]
        yield audio, np.any([(start <= times) & (times < end) for start, end in spans], axis=0)


def mixtures(clips: list[np.ndarray], backgrounds: list[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Six sentences with pauses, at 0 to 20 dB."""
    random = np.random.default_rng(1)
    for _ in range(60):
        chosen = [trimmed(clips[index]) for index in random.integers(len(clips), size=6)]
        spaced = [np.pad(clip / clip.std(), (random.integers(25, 150) * HOP, 0)) for clip in chosen]
        truth = np.concatenate(
            [np.pad(audible(a), ((len(b) - len(a)) // HOP, 0)) for a, b in zip(chosen, spaced, strict=True)]
        )
        speech = np.concatenate(spaced)
        yield 0.05 * (speech + any_of(backgrounds, len(speech), random) * 10 ** -random.uniform(0, 1)), truth


def streaming_silero() -> Callable[[np.ndarray], object]:
    session = open_session(model_file("silero_vad.onnx"))

    def run(audio: np.ndarray) -> None:
        state, rate = np.zeros((2, 1, 128), np.float32), np.array(SAMPLE_RATE)
        for frame in framed(audio):
            _, state = session.run(None, {"input": frame[None], "state": state, "sr": rate})

    return run


def frames(corpora: Path, clips: list[np.ndarray]) -> None:
    silero = Silero()
    detectors = {"ours": lambda audio: speech_marks(bundled_detector()(audio)), "Silero": lambda a: silero(a) > 0.5}
    sets = {"meetings": list(meetings(corpora))}
    sets |= {
        f"speech in {name}": list(mixtures(clips, sounds(corpora, *kinds)))
        for name, kinds in (("music", MUSIC), ("noise", NOISE))
    }
    row("frame F1", *detectors)
    for name, recordings in sets.items():
        truth = np.concatenate([marks for _, marks in recordings])
        found = [np.concatenate([detect(audio) for audio, _ in recordings]) for detect in detectors.values()]
        row(name, *(2 * (marks & truth).sum() / (marks.sum() + truth.sum()) for marks in found))
    audio = [samples for samples, _ in sets["meetings"]]
    runners = {"ours": detectors["ours"], "Silero, whole recordings": silero, "Silero, by frame": streaming_silero()}
    for name, run in runners.items():
        costs = []
        for _ in range(3):
            started = time.process_time()
            list(map(run, audio))
            costs.append(time.process_time() - started)
        row(f"times real time on a core, {name}", round(sum(map(len, audio)) / SAMPLE_RATE / min(costs)))


def scores(model: affectmap.Model, audio: np.ndarray) -> np.ndarray:
    return model.predict(audio, SAMPLE_RATE, jobs=1)[list(DIMENSIONS)].to_numpy()[0]


def pauses_and_knocks(corpora: Path, clips: list[np.ndarray], model: affectmap.Model) -> None:
    random, noises, held = np.random.default_rng(2), sounds(corpora, *NOISE), []
    for clip in clips[::6]:
        padded = np.pad(clip, (0, 6 * SAMPLE_RATE))
        noisy = padded + any_of(noises, len(padded), random) * trimmed(clip).std() * 10 ** (-15 / 20)
        knock = np.pad(degrade.knock(random) * 4 * np.abs(clip).max(), SAMPLE_RATE // 4)
        clean, paused = scores(model, clip), scores(model, noisy)
        moves = paused - scores(model, noisy[: len(clip)]), paused - clean, scores(model, np.r_[clip, knock]) - clean
        held.append([(np.abs(move) < 0.2).all() for move in moves])
    row("% that move under 0.2", "pause, against the same noise without it", "pause, against the clean clip", "knock")
    row(len(held), *(100 * np.mean(held, axis=0)).tolist())


def call(corpora: Path, clips: list[np.ndarray], random: np.random.Generator) -> tuple[np.ndarray, pd.DataFrame]:
    """Twelve turns, with hold music on one side in the middle; crosstalk 15 to 35 dB down; noise 20 to 35 dB down."""
    gains, parts, sentences = 10 ** random.uniform(-0.15, 0.15, 2), [], []
    for turn in range(12):
        side, clip = turn % 2, clips[random.integers(len(clips))]
        gap = np.zeros((int(random.uniform(0.2, 1.5) * SAMPLE_RATE), 2))
        if turn == 6:
            gap = np.outer(any_of(sounds(corpora, *MUSIC), 10 * SAMPLE_RATE, random), np.eye(2)[side] * 0.5)
        sentence = trimmed(clip)
        parts += [gap, np.outer(sentence / sentence.std(), np.eye(2)[side] * gains[side])]
        start = (sum(map(len, parts)) - len(sentence)) / SAMPLE_RATE
        words = start + np.flatnonzero(active_blocks(sentence)) / FRAMES_PER_SECOND  # without its breaths
        sentences.append((words[0], words[-1], side + 1, clip))
    audio = np.concatenate(parts)
    audio += np.roll(audio[:, ::-1], random.integers(160), axis=0) * 10 ** (-random.uniform(15, 35) / 20)
    for side in range(2):
        audio[:, side] += any_of(sounds(corpora, *NOISE), len(audio), random) * 10 ** (-random.uniform(20, 35) / 20)
    return 0.05 * audio, pd.DataFrame(sentences, columns=["start", "end", "channel", "clip"])


def calls(corpora: Path, clips: list[np.ndarray], model: affectmap.Model) -> None:
    """A row is one sentence if it holds 80% of one on its own channel, and at most 1 s besides on either side."""
    random, right, close = np.random.default_rng(3), [], []
    for _ in range(25):
        audio, sentences = call(corpora, clips, random)
        rows = model.predict(audio, SAMPLE_RATE, jobs=1).query("status == 'ok'")
        matched = np.zeros(len(rows), bool)
        for start, end, channel, clip in sentences.itertuples(index=False):
            overlap = np.minimum(rows["end"], end) - np.maximum(rows["start"], start)
            tight = (rows["start"] > start - 1) & (rows["end"] < end + 1)
            own = ((rows["channel"] == channel) & (overlap > 0.8 * (end - start)) & tight).to_numpy(bool)
            matched |= own
            close.append(
                own.any() and (np.abs(rows[own][list(DIMENSIONS)] - scores(model, clip)) < 0.25).all(axis=None)
            )
        right += matched.tolist()
    row(f"% of {len(right)} rows that are one sentence on its channel", 100 * np.mean(right))
    row(f"% of {len(close)} sentences within 0.25 of their own file on every dimension", 100 * np.mean(close))


if __name__ == "__main__":
    with benchmark() as (corpora, _):
        clips = list(map(samples_of, clip_files(corpora)))
        false_alarms(corpora)
        misses(corpora, clips)
        frames(corpora, clips)
        for name in ("tuned", "whisper"):
            row(name)
            pauses_and_knocks(corpora, clips, affectmap.load(name))
            calls(corpora, clips, affectmap.load(name))
