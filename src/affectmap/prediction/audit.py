"""How far a model's scores move when the audio changes and the speech does not."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from affectmap.audio import degrade
from affectmap.audio.condition import FULL_SCALE, condition
from affectmap.audio.cutting import Piece
from affectmap.audio.source import SAMPLE_RATE, UnusableAudio
from affectmap.corpora.corpus import Utterance
from affectmap.errors import AffectmapError, say
from affectmap.evaluation.metrics import ccc, mae
from affectmap.prediction.batch import analyse_all
from affectmap.prediction.model import Model
from affectmap.scale import DIMENSIONS

COLUMNS = ["check", "dimension", "n", "tolerance", "share", "ccc", "mae", "shift"]


class Change(NamedTuple):
    apply: Callable[[np.ndarray, np.random.Generator], np.ndarray]
    tolerance: float = 0.2


def _with_noisy_pause(audio: np.ndarray, random: np.random.Generator) -> np.ndarray:
    padded = np.pad(audio, (0, 6 * SAMPLE_RATE))
    return padded + degrade.coloured_noise(len(padded), 1, random) * (audio.std() * 10 ** (-15 / 20))


def _with_knock(audio: np.ndarray, random: np.random.Generator) -> np.ndarray:
    gap = np.zeros(SAMPLE_RATE // 4, np.float32)
    return np.concatenate([audio, gap, 4 * np.abs(audio).max() * degrade.knock(random), gap])


def _in_a_room(audio: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return degrade.reverberate(np.pad(audio, (0, SAMPLE_RATE // 2)), degrade.room_response(0.5, 0, random))


CHANGES = {
    "gain -12 dB": Change(lambda audio, _: audio * np.float32(10 ** (-12 / 20)), 0.05),
    "added zeros": Change(lambda audio, _: np.pad(audio, (7001, SAMPLE_RATE)), 0.05),
    "crop 30 ms": Change(lambda audio, _: audio[480:]),
    "high-pass 100 Hz": Change(lambda audio, _: degrade.high_pass(audio, 100)),
    "white noise 40 dB": Change(lambda audio, random: degrade.add_noise(audio, 40, random)),
    "white noise 20 dB": Change(lambda audio, random: degrade.add_noise(audio, 20, random)),
    "8 kHz": Change(lambda audio, _: degrade.through_rate(audio, 8000)),
    "mp3 32 kbit/s": Change(lambda audio, _: degrade.through_mp3(audio)),
    "noisy pause 15 dB": Change(_with_noisy_pause),
    "knock": Change(_with_knock),
    "telephone": Change(lambda audio, _: degrade.through_telephone(audio)),
    "room": Change(_in_a_room),
    "babble 10 dB": Change(lambda audio, random: degrade.mix(audio, degrade.own_babble(audio, random), 10)),
}


def _scores_under_changes(model: Model, piece: Piece, utterance: Utterance) -> tuple[np.ndarray, bool]:
    """The first row is the unchanged audio's. A change that loses the score leaves NaN, and counts as a move."""
    audio = condition(piece, normalise=False).samples / np.float32(FULL_SCALE)
    random, plain = np.random.default_rng(len(audio)), Utterance("")
    if piece.sample_rate == SAMPLE_RATE and piece.samples.shape[1] == 1:
        audio = piece.samples[:, 0]  # with its digital silence intact
    original = model.score(Piece(audio[:, None], SAMPLE_RATE), plain)
    rows = [original]
    for change in CHANGES.values():
        try:
            rows.append(model.score(Piece(change.apply(audio, random)[:, None], SAMPLE_RATE), plain))
        except UnusableAudio:
            rows.append({})
    return np.array([[row.get(name, np.nan) for name in DIMENSIONS] for row in rows]), original["unfamiliar"]


def _moves(before: np.ndarray, after: np.ndarray, tolerance: float) -> dict[str, Any]:
    """The shift is the mean move, with its sign: below 0, the change makes speech read as calmer, sadder or weaker."""
    moves = after - before
    held = {"n": len(moves), "tolerance": tolerance, "share": float(np.mean(np.abs(moves) < tolerance))}
    return held if np.isnan(moves).all() else held | {"shift": float(np.nanmean(moves))}


def _errors_by_group(utterances: Sequence[Utterance], scores: np.ndarray) -> Iterator[dict[str, Any]]:
    groups = {"all": np.ones(len(utterances), bool)}
    for label in ("sex", "language"):
        values = np.array([getattr(utterance, label) for utterance in utterances])
        groups |= {f"{label} {value}": values == value for value in sorted(set(values) - {""})}
    for group, inside in groups.items():
        for dimension, predicted in zip(DIMENSIONS, scores.T, strict=True):
            ratings = np.array([getattr(utterance, dimension) for utterance in utterances], float)
            if (rows := inside & ~np.isnan(ratings) & ~np.isnan(predicted)).any():
                measures = {"ccc": ccc(ratings[rows], predicted[rows]), "mae": mae(ratings[rows], predicted[rows])}
                yield {"check": f"error, {group}", "dimension": dimension, "n": int(rows.sum())} | measures


def audit(
    model: Model, utterances: Sequence[Utterance], jobs: int | None, advance: Callable[[int], object]
) -> list[dict[str, Any]]:
    kept, outcomes = [], []
    for result in analyse_all(lambda *cut: _scores_under_changes(model, *cut), utterances, None, jobs):
        advance(result.position)
        if isinstance(result.value, UnusableAudio):
            say(f"affectmap: left out {utterances[result.position].file}: {result.value}")
        else:
            kept.append(utterances[result.position])
            outcomes.append(result.value)
    if not kept:
        raise AffectmapError("no recording could be scored, so there is nothing to audit.")
    scores = np.array([each for each, _ in outcomes])
    rows = []
    for index, (name, change) in enumerate(CHANGES.items(), 1):
        for dimension, before, after in zip(DIMENSIONS, scores[:, 0].T, scores[:, index].T, strict=True):
            if not np.isnan(before[0]):
                rows.append({"check": name, "dimension": dimension} | _moves(before, after, change.tolerance))
    rows.append({"check": "familiar", "n": len(kept), "share": float(np.mean([not flag for _, flag in outcomes]))})
    return [*rows, *_errors_by_group(kept, scores[:, 0])]
