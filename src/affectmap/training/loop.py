"""The training loop of every torch network. Each step has its own seed, so a resumed run equals an unbroken one."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from affectmap.errors import say
from affectmap.files import atomic_file

WARM_UP_SHARE = 0.03


def train(
    model: nn.Module,
    optimisers: Sequence[torch.optim.Optimizer],
    losses_of: Callable[[np.random.Generator], dict[str, Tensor]],
    settings: Mapping[str, Any],
    seed: int,
    checkpoint: Path,
) -> None:
    """A loss counts as much as the setting NAME_weight says, or 1."""
    parts: list[Any] = [model, *optimisers]
    done, steps = 0, settings["steps"]
    if checkpoint.exists():
        done, *states = torch.load(checkpoint, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
        say(f"resuming after step {done}")
    recent = []
    for step in range(done, steps):
        random = np.random.default_rng([seed, step])
        torch.manual_seed(random.integers(1 << 62))
        losses = losses_of(random)
        model.zero_grad()
        torch.stack([loss * settings.get(f"{name}_weight", 1) for name, loss in losses.items()]).sum().backward()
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
