"""Solving for the embedding layer exactly, on whole clips, once the frame layers are trained."""

from typing import Any

import numpy as np
import torch

from affectmap.training.tuned.examples import Examples
from affectmap.training.tuned.network import Student


@torch.no_grad()
def refit_embedding(student: Student, examples: Examples, targets: np.ndarray, settings: dict[str, Any]) -> None:
    """Ridge regression to the teacher's targets, with a penalty on how far damage moves the embedding."""
    chosen = np.flatnonzero([not example.held_out for example in examples.listed])
    chosen = chosen[:: len(chosen) // settings["clips"] + 1]
    copies = min(settings["copies"] + 1, examples.copies)
    statistics = np.array(
        [
            [student.pooled(torch.from_numpy(examples.whole(index, copy))).numpy() for copy in range(copies)]
            for index in chosen.tolist()
        ],
        np.float64,
    )
    size, wanted = statistics.shape[-1], np.repeat(targets[chosen], copies, axis=0)
    moves = (statistics[:, 1:] - statistics[:, :1]).reshape(-1, size)
    mean = statistics.mean(axis=(0, 1))
    rows = (statistics - mean).reshape(-1, size)
    covariance = rows.T @ rows / len(rows)
    penalty = settings["consistency_weight"] * moves.T @ moves / len(moves)
    ridge = np.diag(settings["ridge"] * covariance.diagonal() + 1e-6)
    weight = np.linalg.solve(covariance + penalty + ridge, rows.T @ wanted / len(rows)).T
    student.embedding.weight.copy_(torch.from_numpy(weight))
    student.embedding.bias.copy_(torch.from_numpy(wanted.mean(axis=0) - weight @ mean))
