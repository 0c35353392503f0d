import math
import shutil
import statistics

import numpy as np
import pandas as pd
import pytest

from affectmap.corpora.corpus import Corpus, Utterance
from affectmap.evaluation.utterances import utterance_table
from affectmap.extractors.catalogue import find_extractor
from affectmap.extractors.lfpc.measures import BOUNDED_RSD, ENERGY, PRODUCT, RSD, SHAPE, Lfpc
from affectmap.recipes.lui.claims import judge
from affectmap.recipes.lui.classify import Study
from affectmap.recipes.settings import load_settings
from tests.support import trees
from tests.support.commands import affectmap, recipe, result, rows_of
from tests.support.speech import RATE, speech, write

SETTINGS = load_settings("lui")
LFPC = Lfpc(**SETTINGS["features"])
EDGES = [100 + sum(54 * 1.4**k for k in range(band)) for band in range(13)]


@pytest.mark.parametrize("band", range(12))
def test_a_pure_tone_falls_in_its_band(band):
    tone = np.sin(np.pi * (EDGES[band] + EDGES[band + 1]) * np.arange(RATE) / RATE).astype(np.float32)
    powers = LFPC.band_powers(tone)[0].mean(axis=0)
    assert powers[band] / powers.sum() > (0.99 if band > 2 else 0.6)


def test_each_measure_equals_a_literal_loop():
    samples = (speech(syllables=3) * 32768).astype(np.int16)
    audio = samples / 32768
    frames = [audio[start : start + 512] for start in range(0, len(audio) - 511, 256)]
    levels = [math.sqrt(sum(value**2 for value in frame) / 512) for frame in frames]
    bins = [[k for k in range(257) if EDGES[band] <= k * RATE / 512 < EDGES[band + 1]] for band in range(12)]
    energies, shapes, bands = [], [], []
    for frame, rms in zip(frames, levels, strict=True):
        if rms > 0.03 * max(levels):
            spectrum = np.fft.fft([x * (0.54 - 0.46 * math.cos(2 * math.pi * n / 511)) for n, x in enumerate(frame)])
            powers = [sum(abs(spectrum[k]) ** 2 for k in own) for own in bins]
            energies.append((rms / max(abs(audio))) ** 2)
            shapes.append(
                [10 * math.log10(power / sum(powers)) / len(own) for power, own in zip(powers, bins, strict=True)]
            )
            bands.append([math.sqrt(power) / rms for power in powers[1:6]])
    first = list(zip(*bands, strict=True))
    second = [[(value - min(band)) / (max(band) - min(band)) for value in band] for band in first]

    def rsd(over_time):
        return statistics.fmean(statistics.pstdev(band) / statistics.fmean(band) for band in over_time)

    product = statistics.fmean(math.prod(frame) for frame in zip(*second, strict=True))
    vector = LFPC(samples)
    wanted = [statistics.fmean(energies), rsd(first), rsd(second), product]
    np.testing.assert_allclose(vector[[ENERGY, RSD, BOUNDED_RSD, PRODUCT]], wanted, rtol=1e-4)
    np.testing.assert_allclose(vector[SHAPE], np.mean(shapes, axis=0), rtol=1e-4)


def test_no_label_reaches_a_feature():
    emotions = SETTINGS["clips"]["main_emotions"]
    utterances = [Utterance(f"/{n}.wav", f"s{n % 5}", emotions[n % 7], id=f"u{n}") for n in range(210)]
    table = utterance_table([Corpus("c", utterances=utterances)])
    study, noise = Study(table, emotions, SETTINGS, 0), np.random.default_rng(0).standard_normal((210, 28))
    *_, knn = study.classify(study.scaled_axes(noise), "speaker")
    assert knn.summary["uar"] < 0.22  # valence taken from the label would give 3/7
    for train, test in study.folds["kfold"]:
        before = study.scaled_axes(noise)(train)
        study.valences[test] *= -1
        np.testing.assert_array_equal(study.scaled_axes(noise)(train), before)


@pytest.mark.parametrize("is_as_published", [True, False])
def test_each_verdict_follows_the_measures(is_as_published):
    means = {  # energy, valence, RSD and LFPC_ps
        "happy": (9, 1, 5, 0),
        "angry": (8, -1, 1, 1),
        "neutral": (5, 0, 3, 0),
        "fearful": (5, -1, 7, 4),
        "disgusted": (4, -1, 4, 3),
        "sad": (1, -1, 6, 2),
        "bored": (1, 0, 2, 0),
    }
    rows = [(f"s{speaker}", emotion, *values) for emotion, values in means.items() for speaker in range(6)]
    clips = pd.DataFrame(rows, columns=["speaker", "emotion", "energy", "true_valence", "rsd", "lfpc_ps"])
    sign, noise = 1 if is_as_published else -1, np.arange(len(clips)) % 6 / 100  # alike for every emotion
    clips = clips.assign(bounded_rsd=clips["rsd"], dominance=-clips["rsd"] * is_as_published + noise)
    clips["valence"] = clips["true_valence"] * is_as_published
    clips[["energy", "rsd", "lfpc_ps"]] *= sign
    clips["energy"] += noise * (1 if is_as_published else 10_000)
    tasks = [("svm", "one-against-six"), ("knn", "seven-class")]
    scores = pd.DataFrame(tasks, columns=["classifier", "task"]).assign(protocol="kfold", uar=0.5, chance=6 / 7)
    claims = list(judge(clips, scores.assign(accuracy=0.9 if is_as_published else 0.7)))
    assert [each.holds for each in claims if "correlations" not in each.claim] == [is_as_published] * 9


def test_the_axes_command(tmp_path):
    assert find_extractor("lfpc").settings == SETTINGS["features"]
    write(tmp_path / "a.wav", speech(syllables=200))
    shutil.copyfile(__file__, tmp_path / "b.wav")
    rows = rows_of(affectmap("axes", tmp_path, status=1))
    assert list(rows)[:4] == ["file", "energy", "valence", "dominance"]
    assert rows["status"].tolist() == ["ok", "error"]
    assert rows["dominance"][0] == -rows["rsd"][0]


def test_the_recipe_writes_every_table(tmp_path):
    for seed, (speaker, code) in enumerate((s, c) for s in ("03", "08", "09", "10") for c in "WFNTAEL"):
        write(tmp_path / f"corpora/emodb/{speaker}a01{code}a.wav", speech(seed))
    trees.build(tmp_path / "corpora", "emotale")
    (tmp_path / "quick.toml").write_text("[alternatives]\nactive_share = []\nnormalise_in = []\nalpha = []\n")
    recipe(tmp_path, "--recipe", "lui", "--corpora", tmp_path / "corpora", "--config", tmp_path / "quick.toml")
    table = result(tmp_path, "lui", "classification")
    assert list(table) == ["features", "classifier", "task", "protocol", "accuracy", "uar", "chance", "f1"]
    assert table.groupby("task")["chance"].mean().to_dict() == pytest.approx(
        {"one-against-six": 6 / 7, "seven-class": 1 / 7}
    )
    assert set(table["features"]) == {"lui-axes", "lfpc-statistics", "predicted-avd", "tuned"}
    assert result(tmp_path, "lui", "verdicts")["choice"].nunique() == 5
    assert len(list(tmp_path.glob("exp/lui/results/figures/*.png"))) >= 3
