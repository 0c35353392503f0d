"""Training batches, mixed afresh for every step. Powers add, so mixing bands costs far less than mixing samples."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from affectmap.audio.detector import BAND_WEIGHTS, BANDS

VOICES = {"speech": 0.83, "strained": 0.15, "synthetic": 0.02}  # with the share of each
SOUNDS = ("music", "noise", "textures")
FEWEST_MIXTURES = 10  # so that each kind of mixture is in every batch
LENGTHS = (24, 32, 48, 96, 128, 192, 192, 256, 256, 384)  # frames: single words up to several sentences
LARGEST_SHIFT = 5  # bands


class Material:
    """All tracks end to end, so that a layer of a mixture is a list of row numbers. Row 0 is silence."""

    def __init__(self, files: Mapping[str, str]) -> None:
        powers, labels = [torch.zeros(1, BANDS, dtype=torch.bfloat16)], [np.zeros(1, bool)]
        self._tracks, self._odds = {}, {}
        for kind in (*VOICES, *SOUNDS):
            with np.load(files[kind]) as stored:
                lengths = stored["lengths"]
                self._tracks[kind] = np.column_stack([sum(map(len, labels)) + np.cumsum(lengths) - lengths, lengths])
                self._odds[kind] = np.cumsum(np.sqrt(lengths)) / np.sqrt(lengths).sum()
                powers.append(torch.from_numpy(stored["log_power"]).float().exp_().bfloat16())
                labels.append(stored["labels"])
        self.power, self.labels = torch.cat(powers), np.concatenate(labels)

    def rows(self, kind: str, length: int, gap: float, random: np.random.Generator, *, repeat: bool) -> np.ndarray:
        """Tracks one after another, `gap` frames apart on average, beginning anywhere."""
        parts, total, start, count = [], 0, 0, 0
        while total < length:
            if not (repeat and count):
                start, count = self._tracks[kind][np.searchsorted(self._odds[kind], random.random() * 0.999999)]
            parts.append(np.concatenate([np.arange(start, start + count), np.zeros(int(random.exponential(gap)), int)]))
            if len(parts) == 1:
                parts[0] = parts[0][random.integers(len(parts[0])) :]
            total += len(parts[-1])
        return np.concatenate(parts)[:length]


def _power_of(decibels: np.ndarray) -> Tensor:
    return torch.from_numpy((10 ** (decibels / 10)).astype(np.float32))


def _colours(count: int, spread_db: float, random: np.random.Generator) -> np.ndarray:
    """Smooth curves over the bands, as microphones and places add them."""
    orders = np.arange(1, 9)[:, None]
    return random.normal(0, spread_db, (count, 8)) @ (np.cos(orders * np.linspace(0, np.pi, BANDS)) / orders)


def _band_limits(count: int, random: np.random.Generator) -> np.ndarray:
    """Telephones, low sample rates and small loudspeakers, in decibels."""
    bands, way = np.arange(BANDS), random.random((count, 1))
    top = np.where(way < 0.2, random.uniform(42, 48, (count, 1)), np.where(way < 0.3, random.uniform(34, 62), 99))
    bottom = np.where(random.random((count, 1)) < 0.3, random.uniform(1, 10, (count, 1)), 0)
    slopes = random.uniform(3, 25, (2, count, 1))
    return -np.minimum(np.maximum(bands - top, 0) * slopes[0], 90) - np.maximum(bottom - bands, 0) * slopes[1] / 4


class Mixer:
    def __init__(self, material: Material, frames: int, random: np.random.Generator) -> None:
        self._material, self._random = material, random
        self._length = int(random.choice(LENGTHS))
        self._count = max(frames // self._length, FEWEST_MIXTURES)

    def _layer(self, rows: np.ndarray, decibels: np.ndarray, spread_db: float) -> Tensor:
        gain = _power_of(decibels[:, None] + _colours(len(rows), spread_db, self._random))
        return (
            self._material.power.index_select(0, torch.from_numpy(rows).ravel()).view(*rows.shape, -1) * gain[:, None]
        )

    def _some(self, share: float) -> np.ndarray:
        return self._random.permutation(self._count)[: round(share * self._count)]

    def _voices(self, count: int, gaps: tuple[int, ...]) -> np.ndarray:
        random = self._random
        kinds = random.choice(list(VOICES), count, p=list(VOICES.values()))
        each_gap = zip(kinds, random.choice(gaps, count), strict=True)
        return np.stack([self._material.rows(kind, self._length, gap, random, repeat=False) for kind, gap in each_gap])

    def _sounds(self, odds: list[float], gaps: tuple[int, ...], decibels: np.ndarray) -> Tensor:
        """Each is also slowed or hurried, and the layer is moved up or down, which makes new sounds of old ones."""
        random, rows = self._random, []
        for kind in random.choice(SOUNDS, len(decibels), p=odds):
            times = (np.arange(self._length) * random.choice([1, 1, 1, 0.7, 1.4, 2])).astype(int)
            gap = gaps[random.integers(len(gaps))]
            rows.append(self._material.rows(kind, times[-1] + 1, gap, random, repeat=random.random() < 0.7)[times])
        shift = random.integers(-LARGEST_SHIFT, LARGEST_SHIFT + 1) * (random.random() < 0.6)
        return self._layer(np.stack(rows), decibels, 5)[..., np.clip(np.arange(BANDS) + shift, 0, BANDS - 1)]

    def _flutter(self, count: int) -> Tensor:
        """How the power of many waves at once scatters from frame to frame: most in narrow bands."""
        bins = torch.from_numpy(np.maximum(BAND_WEIGHTS.sum(axis=0) / 1.5, 1))
        return (torch.randn(count, self._length, BANDS) / bins.sqrt()).exp_()

    def _background(self) -> Tensor:
        random, count = self._random, self._count
        hiss = _power_of(random.uniform(-110, -45, (count, 1)) + _colours(count, 8, random))
        power = hiss[:, None] * self._flutter(count)
        crowded, rest = np.split(self._some(0.9), [max(count // 8, 1)])
        power[rest] += self._sounds([0.45, 0.35, 0.2], (0, 0, 0, 10), -random.triangular(-5, 8, 40, len(rest)))
        # A crowd is no one's speech.
        talkers = int(random.integers(5, 10))
        levels = np.repeat(-random.uniform(6, 30, len(crowded)) - 10 * np.log10(talkers), talkers)
        crowds = self._layer(self._voices(len(levels), (0,)), levels + random.uniform(-2, 2, len(levels)), 2)
        power[crowded] += crowds.view(len(crowded), talkers, self._length, BANDS).sum(dim=1) * self._flutter(
            len(crowded)
        ) ** random.uniform(0, 0.7)
        eventful = self._some(0.35)
        power[eventful] += self._sounds([0.05, 0.75, 0.2], (20, 100, 200), random.uniform(-25, 5, len(eventful)))
        return power

    def batch(self) -> tuple[Tensor, Tensor]:
        """Band powers of shape (mixtures, frames, bands), and which frames are speech."""
        random, background = self._random, self._background()
        speech, labels = torch.zeros_like(background), np.zeros((self._count, self._length), bool)
        talking = self._some(0.62)
        for mixtures, quietest in ((talking, -3), (talking[: len(talking) // 6], -10)):
            rows = self._voices(len(mixtures), (0, 5, 25, 80))
            speech[mixtures] += self._layer(rows, random.uniform(quietest, 3, len(mixtures)), 3)
            labels[mixtures] |= self._material.labels[rows]
        # Waves that meet add with a random phase.
        beating = (speech * background).sqrt_() * (torch.rand_like(speech) - 0.5) * 2.5
        power = (speech + background + beating) * _power_of(_band_limits(self._count, random))[:, None]
        for mixture in self._some(0.1):  # digital silence at one end
            edge = int(random.integers(self._length // 2))
            cut = slice(edge) if random.random() < 0.5 else slice(self._length - edge, None)
            power[mixture, cut], labels[mixture, cut] = 0, False
        return power, torch.from_numpy(labels)
