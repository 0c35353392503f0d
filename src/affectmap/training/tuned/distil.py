"""The training loop. Each step draws from its own seed, so a resumed run equals an unbroken one."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, mse_loss

from affectmap.errors import say
from affectmap.extractors.whisper.projection import Projection
from affectmap.extractors.xvector.features import cepstral_matrix
from affectmap.files import atomic_file, read_json
from affectmap.kaldi.ark import read_entries
from affectmap.kaldi.frontend import FrontEnd, MfccOptions
from affectmap.training.tuned.examples import Batch, Example, Examples
from affectmap.training.tuned.network import Student, export
from affectmap.training.tuned.refit import refit_embedding
from affectmap.training.tuned.validation import validate

WARM_UP_SHARE = 0.03
COLOUR_SHAPES = 6
HUM_BINS = 3  # the lowest bands, which high-pass filters and hum change


class Distiller(nn.Module):
    """The student, and the heads and targets that only training needs."""

    def __init__(self, settings: dict[str, Any], examples: Examples, targets: np.ndarray, options: MfccOptions) -> None:
        super().__init__()
        self.settings, self.targets = settings["training"], torch.from_numpy(targets).float()
        names, labels = np.unique([example.emotion for example in examples.listed], return_inverse=True)
        self.labels = torch.from_numpy(labels)
        self.student = Student(settings["network"], options.num_ceps, targets.shape[1])
        self.frame_head = nn.Linear(settings["network"]["widths"][-1], settings["teacher"]["frame_size"])
        self.emotion_head = nn.Linear(targets.shape[1], len(names))

        # Back from cepstra to log mel energies, with the frame's log energy standing in for their level.
        to_mel = np.linalg.pinv(cepstral_matrix(options))
        to_mel[0] = 1
        to_mel[1:] -= to_mel[1:, HUM_BINS : self.settings["reference_bins"]].mean(axis=1, keepdims=True)
        step = max(len(examples.listed) // 1000, 1)
        sample = np.concatenate([examples.view(index)[0] for index in range(0, len(examples.listed), step)], dtype="f4")
        spread = float((sample @ to_mel).std(axis=0).mean())
        self.student.input_mean.copy_(torch.from_numpy(sample.mean(axis=0)))
        self.student.input_matrix.copy_(torch.from_numpy(to_mel / spread))
        # Smooth curves over the mel bins, as microphones and rooms add them. A unit is one decibel.
        curves = np.cos(np.outer(np.arange(1, COLOUR_SHAPES + 1), np.linspace(0, np.pi, options.num_mel_bins)))
        self.colours = torch.from_numpy(curves * math.log(10) / 10 / spread / math.sqrt(COLOUR_SHAPES / 2)).float()

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        student, examples = self.student, torch.from_numpy(batch.examples).repeat_interleave(2)
        inputs = student.standardised(torch.from_numpy(batch.features).float())
        colour = torch.randn(len(examples), COLOUR_SHAPES) * self.settings["colour_db"] @ self.colours
        inputs[: batch.bounds[-1]] += colour.repeat_interleave(torch.from_numpy(np.diff(batch.bounds)), dim=0)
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
            "emotion": cross_entropy(self.emotion_head(thinned), self.labels[examples], label_smoothing=0.1),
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


def _train(model: Distiller, examples: Examples, seed: int, checkpoint: Path) -> None:
    settings, optimisers = model.settings, model.optimisers()
    parts: list[Any] = [model, *optimisers]
    done, steps = 0, settings["steps"]
    if checkpoint.exists():
        done, *states = torch.load(checkpoint, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
        say(f"resuming after step {done}")
    pool = np.flatnonzero([not example.held_out for example in examples.listed])
    recent = []
    for step in range(done, steps):
        random = np.random.default_rng([seed, step])
        torch.manual_seed(random.integers(1 << 62))
        losses = model.losses(examples.batch(pool, settings["batch_frames"], settings["shortest_crop"], random))
        model.zero_grad()
        torch.stack([loss * settings[f"{name}_weight"] for name, loss in losses.items()]).sum().backward()
        rate = settings["learning_rate"] * min((step + 1) / (WARM_UP_SHARE * steps), 1 - step / steps)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        recent.append([loss.item() for loss in losses.values()])
        if (step + 1) % settings["steps_between_checkpoints"] == 0:
            means = ", ".join(f"{name} {mean:.3f}" for name, mean in zip(losses, np.mean(recent, axis=0), strict=True))
            say(f"step {step + 1} of {steps}: {means}")
            recent.clear()
            with atomic_file(checkpoint) as draft:
                torch.save([step + 1, *(part.state_dict() for part in parts)], draft)


def distil(conf: Path, job: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    settings = read_json(conf / "settings.json")
    options = MfccOptions.parse(FrontEnd.find(conf).mfcc, strict=True)
    listed = [Example(*fields) for fields in read_json(conf / "examples.json")]
    project = Projection.load(Path(settings["projection"]))
    targets = project(np.stack(list(read_entries(example.pooled for example in listed))))
    examples = Examples(listed, options.num_ceps, settings["network"]["min_chunk_size"], settings["network"]["period"])
    torch.manual_seed(settings["seed"])
    model = Distiller(settings, examples, targets, options)
    _train(model, examples, settings["seed"], Path(settings["checkpoint"]))
    student = model.student.eval()
    refit_embedding(student, examples, targets, settings["refit"])
    node = export(student, job / "final.raw")
    yield "student", {"network": str(job / "final.raw"), "node": node, "scores": validate(student, examples, targets)}
