"""What the student learns: the teacher's frames and embedding, the acted emotion, and to hold still under damage."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, mse_loss

from affectmap.audio.condition import FULL_SCALE, SPEECH_RMS
from affectmap.audio.source import SAMPLE_RATE
from affectmap.extraction.workers import conditioned_audio
from affectmap.extractors.catalogue import open_extractor
from affectmap.extractors.whisper.projection import Projection
from affectmap.extractors.xvector.features import Features, cepstral_matrix
from affectmap.files import read_json
from affectmap.kaldi.ark import read_entries
from affectmap.kaldi.frontend import FrontEnd
from affectmap.training.loop import train
from affectmap.training.tuned.examples import Batch, Example, Examples
from affectmap.training.tuned.inheritance import inherit
from affectmap.training.tuned.network import Student, export
from affectmap.training.tuned.refit import refit_embedding
from affectmap.training.tuned.validation import validate

COLOUR_SHAPES = 6
NO_EMOTION = -100  # the label that torch passes over


class Distiller(nn.Module):
    """The student, and the heads and targets that only training needs."""

    def __init__(self, settings: dict[str, Any], examples: Examples, targets: np.ndarray, features: Features) -> None:
        super().__init__()
        self.settings, self.targets = settings["training"], torch.from_numpy(targets).float()
        names, labels = np.unique([example.emotion for example in examples.listed], return_inverse=True)
        self.labels = torch.from_numpy(np.where(names[labels] == "", NO_EMOTION, labels))
        options = features.options
        self.student = Student(settings["network"], options.num_ceps, targets.shape[1])
        self.frame_head = nn.Linear(settings["network"]["widths"][-1], settings["teacher"]["frame_size"])
        self.emotion_head = nn.Linear(targets.shape[1], len(names))

        student, to_bands = self.student, np.linalg.pinv(cepstral_matrix(options))
        noise = np.random.default_rng(0).standard_normal(60 * SAMPLE_RATE) * SPEECH_RMS * FULL_SCALE
        floor = np.exp(features.mfcc(noise * 10 ** (-settings["network"]["floor_db"] / 20)) @ to_bands).mean(axis=0)
        student.to_bands.copy_(torch.from_numpy(to_bands))
        student.floor.copy_(torch.from_numpy(np.log(floor)))
        step = max(len(examples.listed) // 1000, 1)
        sample = np.concatenate([examples.whole(index, 1) for index in range(0, len(examples.listed), step)])
        bands = student.above_floor(torch.from_numpy(sample))
        student.band_mean.copy_(bands.mean(dim=0))
        student.band_variance.copy_(bands.var(dim=0))
        # Smooth curves over the mel bins, as microphones and rooms add them. A unit is one decibel.
        curves = np.cos(np.outer(np.arange(1, COLOUR_SHAPES + 1), np.linspace(0, np.pi, options.num_mel_bins)))
        self.colours = torch.from_numpy(curves * math.log(10) / 10 / math.sqrt(COLOUR_SHAPES / 2)).float()

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        student, examples = self.student, torch.from_numpy(batch.examples).repeat_interleave(2)
        colour = torch.randn(len(examples) + 1, COLOUR_SHAPES) * self.settings["colour_db"] @ self.colours
        lengths = torch.from_numpy(np.diff(batch.bounds, append=len(batch.features)))
        inputs = student.standardised(torch.from_numpy(batch.features).float(), colour.repeat_interleave(lengths, 0))
        with torch.autocast("cpu", torch.bfloat16, enabled=self.settings["bfloat16"]):
            frames = student.frames(inputs.bfloat16() if self.settings["bfloat16"] else inputs)
            frame_guesses = self.frame_head(frames)
        membership = student.membership(batch.bounds, len(frames))
        first = student.plan[-1].first_time // student.period
        frame_targets = torch.from_numpy(batch.teacher_frames[first : first + len(frames)]).float()
        frame_errors = (frame_guesses.float() - frame_targets).square().mean(dim=1)
        statistics = student.statistics(frames, membership)
        embeddings = student.embedding(statistics)
        thinned = student.embedding(dropout(statistics, self.settings["dropout"]))
        return {
            "frame": frame_errors[membership.any(dim=0)].mean(),
            "pooled": mse_loss(thinned, self.targets[examples]),
            "emotion": cross_entropy(
                self.emotion_head(thinned), self.labels[examples], reduction="none", label_smoothing=0.1
            ).mean(),
            "consistency": mse_loss(embeddings[::2], embeddings[1::2]),
        }

    def optimisers(self) -> list[torch.optim.Optimizer]:
        rate, decay = self.settings["learning_rate"], self.settings["weight_decay"]
        hidden = (
            [weight for weight in self.student.affines.parameters() if weight.ndim == 2]
            if self.settings["muon"]
            else []
        )
        rest = [parameter for parameter in self.parameters() if all(parameter is not weight for weight in hidden)]
        adam = torch.optim.AdamW(rest, rate, weight_decay=decay, fused=True)
        return [adam, torch.optim.Muon(hidden, rate, decay, adjust_lr_fn="match_rms_adamw")] if hidden else [adam]


def distil(conf: Path, job: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    settings = read_json(conf / "settings.json")
    features = Features(FrontEnd.find(conf))
    listed = [Example(*fields) for fields in read_json(conf / "examples.json")]
    project = Projection.load(Path(settings["projection"]))
    targets = project(np.stack(list(read_entries(example.pooled for example in listed))))
    examples = Examples(
        listed, features.options.num_ceps, settings["network"]["min_chunk_size"], settings["network"]["period"]
    )
    torch.manual_seed(settings["seed"])
    model = Distiller(settings, examples, targets, features)
    if (conf / "forebear").exists():
        inherit(
            model.student, features, open_extractor(conf / "forebear"), [each for _, each in conditioned_audio(conf)]
        )
    pool, training = np.flatnonzero([not example.held_out for example in listed]), settings["training"]

    def losses_of(random: np.random.Generator) -> dict[str, Tensor]:
        return model.losses(examples.batch(pool, training["batch_frames"], training["shortest_crop"], random))

    train(model, model.optimisers(), losses_of, training, settings["seed"], Path(settings["checkpoint"]))
    student = model.student.eval()
    refit_embedding(student, examples, targets, settings["refit"])
    node = export(student, job / "final.raw")
    yield "student", {"network": str(job / "final.raw"), "node": node, "scores": validate(student, examples, targets)}
