"""Starting the student from a trained network, whose front end may differ."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from affectmap.errors import AffectmapError
from affectmap.extractors.protocol import Extractor
from affectmap.extractors.xvector.features import Features
from affectmap.extractors.xvector.network import Network
from affectmap.training.tuned.network import EPSILON, Student


def _spliced(frames: Tensor, offsets: Sequence[int]) -> Tensor:
    return torch.cat([frames.roll(-offset, 0) for offset in offsets], dim=1)


@torch.no_grad()
def inherit(student: Student, features: Features, forebear: Extractor, clips: Sequence[np.ndarray]) -> None:
    """Each frame layer in turn is solved to give, on these clips, what the forebear's layer gives."""
    layers = Network(forebear.folder, forebear.front_end).layers().frame if forebear.front_end else []
    shapes = [(list(layer.offsets), len(layer.bias)) for layer in layers[-len(student.affines) :]]
    if not forebear.front_end or shapes != [
        (o, a.out_features) for o, a in zip(student.offsets, student.affines, strict=True)
    ]:
        raise AffectmapError(f'{forebear.name} has other offsets or widths than [network]. Set start_from = "".')
    theirs, ours = (
        torch.from_numpy(np.concatenate([each.mfcc(clip) for clip in clips]))
        for each in (Features(forebear.front_end), features)
    )
    ours = student.standardised(ours)
    for index, layer in enumerate(layers, len(student.affines) - len(layers)):
        wanted = _spliced(theirs, layer.offsets) @ torch.tensor(layer.weight).T + torch.tensor(layer.bias)
        theirs = wanted.relu()
        if index < 0:  # its own fixed layer
            continue
        inputs, affine, norm = _spliced(ours, layer.offsets), student.affines[index], student.norms[index]
        centred = inputs - inputs.mean(dim=0)
        ridge = 1e-3 * len(inputs) * torch.eye(inputs.shape[1])
        weight = torch.linalg.solve(centred.T @ centred + ridge, centred.T @ wanted).T
        affine.load_state_dict({"weight": weight, "bias": wanted.mean(dim=0) - weight @ inputs.mean(dim=0)})
        outputs = affine(inputs).relu_()
        ours = (outputs - outputs.mean(dim=0)) / (outputs.var(dim=0) + EPSILON).sqrt()
        norm.load_state_dict({"running_mean": outputs.mean(dim=0), "running_var": outputs.var(dim=0)}, strict=False)
