"""Ratings and predictions of simulated speakers, whose true CCC, distance and difference are known."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from affectmap.evaluation.intervals import correlation_interval, over_speakers
from affectmap.evaluation.metrics import ccc_of_sums, ccc_terms


class World(NamedTuple):
    clips: int = 40  # of a typical speaker
    bias: float = 0.25  # the spread of a system's mean error from speaker to speaker
    noise: float = 0.45
    unevenness: float = 0.0  # the spread of the logarithm of a speaker's number of clips

    @property
    def ccc(self):
        variance = 0.3**2 + 0.8**2
        return 2 * 0.8 * variance / (1.64 * variance + self.bias**2 + self.noise**2)

    def draw(self, count, random):
        """Each clip's speaker and rating, and the scores of two systems that are equally good and err partly alike."""
        sizes = np.maximum(self.clips * random.lognormal(0, self.unevenness, count), 4).astype(int)
        speakers = np.repeat(np.arange(count), sizes)

        def varying(between, within):
            return random.normal(0, between, count)[speakers] + random.normal(0, within, len(speakers))

        truth, common = varying(0.3, 0.8), varying(self.bias, self.noise)
        scores = (3 + 0.8 * truth + 0.8 * common + 0.6 * varying(self.bias, self.noise) for _ in range(2))
        return speakers, 3 + truth, *scores

    def draw_emotions(self, count, random):
        """Each clip's speaker, whether it is angry, and its score. Angry lies 1 above sad."""
        speakers, truth, score, _ = self.draw(count, random)
        is_angry = np.arange(len(speakers)) % 2 == 0
        return speakers, is_angry, score - 0.8 * truth + is_angry * random.normal(1, self.bias, count)[speakers]


def covers(world, count, random):
    """Whether the intervals of CCC and of a paired difference hold their true values, in one draw."""
    speakers, truth, first, second = world.draw(count, random)
    low, high = correlation_interval(terms := ccc_terms(truth, first), speakers, ccc_of_sums)
    both = np.hstack([terms, ccc_terms(truth, second)])
    difference = over_speakers(both, speakers, lambda sums: ccc_of_sums(sums[..., 5:]) - ccc_of_sums(sums[..., :5]))
    return low < world.ccc < high, abs(difference.value) < difference.margin


def predictions_of(speakers, truth, scores, **columns):
    """The rows that predictions.csv would hold for a corpus 'c' that is rated in activation alone."""
    rows = {"train": "c", "protocol": "speaker", "corpus": "c", "utterance": np.arange(len(truth)).astype(str)}
    rows |= {"speaker": speakers.astype(str), "fold": speakers, "emotion": "", "sex": "", "language": ""}
    rows |= {"rated_activation": truth, "activation": scores}
    return pd.DataFrame(
        rows | dict.fromkeys(["valence", "dominance", "rated_valence", "rated_dominance"], np.nan) | columns
    )
