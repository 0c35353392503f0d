"""An `open` experiment's model on damaged speech and on other corpora: the tables of docs/model-cards.md."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from affectmap.audio.condition import condition
from affectmap.audio.cutting import Piece
from affectmap.audio.sounds import files_matching
from affectmap.audio.source import SAMPLE_RATE, UnusableAudio
from affectmap.evaluation.metrics import ccc, d_prime
from affectmap.recipes.embeddings import QUALITY
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.mapping.trials import Design
from affectmap.regression.extra import Kind, Rows
from affectmap.regression.fitting import fit_fold
from affectmap.regression.model_folder import ModelFolder
from affectmap.scale import DIMENSIONS
from benchmarks.conditions import Condition, conditions, last_conditions
from benchmarks.inputs import samples_of
from benchmarks.measure import row


def triple(values: Sequence[float], form: str = ".3f") -> str:
    return " / ".join(format(value, form) for value in values)


class Ear:
    def __init__(self, model: ModelFolder) -> None:
        self.regressors, self._embed = model.regressors, model.extractor.load("fast")

    def __call__(self, clips: Sequence[np.ndarray], change: Condition) -> tuple[np.ndarray, np.ndarray]:
        """Embeddings and quality, NaN where a clip gets no score."""
        random = np.random.default_rng(0)
        embeddings, quality = (
            np.full((len(clips), size), np.nan) for size in (len(self.regressors.familiarity.centre), 2)
        )
        for index, clip in enumerate(clips):
            try:
                speech = condition(Piece(change(clip, random).astype(np.float32)[:, None], SAMPLE_RATE), normalise=True)
            except UnusableAudio:
                continue
            embeddings[index], quality[index] = self._embed(speech.samples), speech.quality
        return embeddings, quality


def concordance(first: np.ndarray, second: np.ndarray) -> list[float]:
    both = ~np.isnan(first[:, 0] + second[:, 0])
    return [ccc(a, b) for a, b in zip(first[both].T, second[both].T, strict=True)]


def held_out_speakers(experiment: Experiment, ear: Ear, changes: dict[str, Condition]) -> None:
    """Each speaker is scored by regressors that are fitted as the experiment's were, without that speaker."""
    design = Design(experiment)
    table = design.extra.table
    units, corpora, emotions = (pd.factorize(table[name], sort=True)[0] for name in ("unit", "corpus", "emotion"))
    kinds = np.array([Kind[name.upper()] for name in table["kind"]])
    details = table[QUALITY].to_numpy(float), kinds, table["source"].to_numpy(), emotions
    rows = Rows(design.embeddings, design.targets, units, corpora, *details)
    rated = np.flatnonzero(design.table["corpus"] == "emotale")
    clips = list(map(samples_of, design.table["file"][rated]))
    heard = {name: ear(clips, change) for name, change in changes.items()}
    scores, widths = ({name: np.full((len(rated), 3), np.nan) for name in changes} for _ in range(2))
    anchors = {f"anchor_{name}": value for name, value in experiment.settings["anchors"].items()}
    for fit in (fit for fit in design.plan.fits if (fit.train_set, fit.protocol) == ("emotale", "speaker")):
        train, tested = rows.take(design.extra.added_to(fit).train), np.isin(rated, fit.test)
        outcome = fit_fold(
            "svr", train, rows.take(fit.test), experiment.settings["regression"] | anchors, experiment.seed
        )
        for name, (embeddings, quality) in heard.items():
            scores[name][tested] = outcome.regressors.predict(embeddings[tested])
            widths[name][tested] = outcome.regressors.half_widths(embeddings[tested], quality[tested])
    row("EmoTale, speakers held out", "scored", "CCC with the ratings", "% inside the 90% interval", "its half width")
    for name in changes:
        scored, truth = ~np.isnan(scores[name][:, 0]), rows.ratings[rated]
        inside = (np.abs(scores[name] - truth) <= widths[name])[scored].mean(axis=0)
        cells = triple(concordance(truth, scores[name])), triple(100 * inside, ".1f")
        row(name, scored.sum(), *cells, triple(widths[name][scored].mean(axis=0), ".2f"))


def steadiness(title: str, clips: Sequence[np.ndarray], ear: Ear, changes: dict[str, Condition]) -> None:
    scores = {name: ear.regressors.predict(ear(clips, change)[0]) for name, change in changes.items()}
    clean = scores.pop("clean")
    row(f"{title} ({len(clips)} clips)", "CCC with the clean scores", "mean shift", "% that move under 0.2")
    for name, damaged in scores.items():
        moves = damaged - clean
        held = triple(100 * (np.abs(moves) < 0.2).mean(axis=0), ".0f")
        row(name, triple(concordance(clean, damaged)), triple(np.nanmean(moves, axis=0), "+.2f"), held)
    row("mean of the clean scores", triple(np.nanmean(clean, axis=0), ".2f"))


def other_corpora(predictions: pd.DataFrame) -> None:
    row("corpus", "happy-angry valence d′", "angry-sad activation d′", "valence of neutral", "of happy", "of calm")
    for corpus, table in predictions.groupby("corpus"):
        of = {emotion: table[table["emotion"] == emotion] for emotion in ("happy", "angry", "sad", "neutral", "calm")}
        pairs = ("happy", "angry", "valence"), ("angry", "sad", "activation")
        gaps = [d_prime(of[a][name].to_numpy(), of[b][name].to_numpy()) if len(of[b]) else "" for a, b, name in pairs]
        row(corpus, *gaps, *(of[emotion]["valence"].mean() for emotion in ("neutral", "happy", "calm")))
    judged = predictions[predictions["emotion"].isin(["happy", "angry", "sad"])]
    row(
        "valence AUC, happy against angry and sad, pooled",
        roc_auc_score(judged["emotion"] == "happy", judged["valence"]),
    )


def telephone_prompt(path: Path) -> np.ndarray:
    with av.open(str(path), format="g722") as container:
        return np.concatenate([frame.to_ndarray()[0] for frame in container.decode()]) / np.float32(32768)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("experiment", type=Path)
    arguments = parser.parse_args()
    corpora, experiment = arguments.corpora, Experiment.load(arguments.experiment)
    ear, changes = Ear(ModelFolder.open(experiment.folder / "model")), conditions(corpora)
    predictions = pd.read_csv(
        experiment.results / "predictions.csv", usecols=["protocol", "corpus", "file", "emotion", *DIMENSIONS]
    )
    unseen = predictions.query("protocol == 'cross-corpus' and corpus in ('emodb', 'ravdess', 'ased')")
    other_corpora(unseen)
    whole = {name: change for name, change in changes.items() if name != "half a second"}
    steadiness("EmoDB, RAVDESS and ASED", list(map(samples_of, unseen["file"][::8])), ear, whole)
    read = list(map(samples_of, files_matching(corpora, "librispeech/test-other")))
    steadiness("LibriSpeech's test speakers", read, ear, {"clean": changes["clean"]})
    held_out_speakers(experiment, ear, changes)
    prompts = map(telephone_prompt, sorted(corpora.glob("debian/asterisk-core-sounds-*/**/*.g722"))[::5])
    sentences = [clip for clip in prompts if 1.5 < len(clip) / SAMPLE_RATE < 6]
    steadiness("voices and sounds that guided no choice", sentences, ear, last_conditions(corpora))


if __name__ == "__main__":
    main()
