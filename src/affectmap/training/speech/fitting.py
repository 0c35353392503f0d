"""Training the detector on mixtures of its material."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from affectmap.training.loop import train
from affectmap.training.speech.mixing import Material, Mixer
from affectmap.training.speech.network import Network, export


def fit_detector(
    tracks: Mapping[str, str], settings: Mapping[str, Any], seed: int, checkpoint: Path, output: Path
) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    material, network = Material(tracks), Network()
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def losses_of(random: np.random.Generator) -> dict[str, Tensor]:
        power, labels = Mixer(material, settings["batch_frames"], random).batch()
        with torch.autocast("cpu", torch.bfloat16, enabled=settings["bfloat16"]):
            logits = network(power)
        errors = binary_cross_entropy_with_logits(logits, labels.float(), reduction="none")
        # One false syllable gives a whole window of music a score, so a wordless mixture's worst moment counts too.
        worst = torch.nn.functional.avg_pool1d(errors, 8).amax(dim=1) * ~labels.any(dim=1)
        return {"frame": errors.mean(), "false_alarm": worst.mean()}

    rate, decay = settings["learning_rate"], settings["weight_decay"]
    optimiser = torch.optim.AdamW(network.parameters(), rate, (0.9, 0.98), weight_decay=decay, foreach=True)
    train(network, [optimiser], losses_of, settings, seed, checkpoint)
    export(network, output)
