"""Format 1 of a model's folder. Saved models depend on every name here, so the classes in memory may change."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from affectmap import __version__
from affectmap.errors import AffectmapError
from affectmap.files import read_json, write_json

FORMAT_VERSION = 1
DESCRIPTION, ARRAYS, EXTRACTOR = "model.json", "regressors.npz", "extractor"

# The keys of model.json, beside format_version and affectmap_version. A reader passes over keys that it does not know.
DESCRIPTION_SCHEMA: dict[str, Any] = {
    "extractor": {"name": str, "checksum": str},
    "regressor": str,
    "training_corpora": list,
    "synthetic": bool,
}
# The arrays of regressors.npz, with the names of their axes. Axes of one name have one length.
SHARED_ARRAYS = {
    "half_width": ("dimension",),  # of the 90% interval of activation, valence and dominance; NaN if unknown
    "centre": ("feature",),  # an embedding x is familiar if ‖(x − centre) × whitening‖ ≤ 1
    "whitening": ("feature",),
}
# Where it is absent, intervals have one width. See `Regressors.half_widths`.
OPTIONAL_ARRAYS = {"widening": ("dimension", "handicap")}
# Those of each machine, named like '0.mean'. With z = (x − mean) / scale, and the support vectors s scaled alike,
# it gives basis @ weights + intercept. The basis is exp(−gamma ‖z − s‖²) or, with a gamma of 0, z itself.
MACHINE_ARRAYS = {
    "dimensions": ("output",),  # which of the three each output is
    "mean": ("feature",),
    "scale": ("feature",),
    "gamma": (),
    "support": ("support", "feature"),
    "weights": ("basis", "output"),
    "intercept": ("output",),
}
DIMENSION_COUNT, HANDICAP_COUNT = 3, 2

Arrays = dict[str, np.ndarray]


def _follows(value: Any, schema: Any) -> bool:
    if isinstance(schema, dict):
        return isinstance(value, dict) and all(_follows(value.get(key), part) for key, part in schema.items())
    return isinstance(value, schema)


def read_description(folder: Path) -> dict[str, Any]:
    described = read_json(folder / DESCRIPTION)
    if _follows(described, {"format_version": int}) and described["format_version"] > FORMAT_VERSION:
        raise AffectmapError(f"{folder} has a newer format version than this affectmap reads. Upgrade it.")
    if not _follows(described, {"format_version": int} | DESCRIPTION_SCHEMA):
        raise AffectmapError(f"{folder / DESCRIPTION} does not describe an affectmap model. Copy the model again.")
    return described


def write_description(folder: Path, described: Mapping[str, Any]) -> None:
    write_json(folder / DESCRIPTION, {"format_version": FORMAT_VERSION, "affectmap_version": __version__, **described})


def _take(stored: Mapping[str, np.ndarray], prefix: str, schema: Mapping[str, tuple], lengths: dict) -> Arrays:
    arrays = {name: stored[prefix + name] for name in schema}
    for name, axes in schema.items():
        shape = zip(axes, arrays[name].shape, strict=True)
        if arrays[name].dtype.kind not in "iuf" or any(lengths.setdefault(axis, size) != size for axis, size in shape):
            raise ValueError(name)
    return arrays


def _take_machine(stored: Mapping[str, np.ndarray], prefix: str, features: int) -> Arrays:
    lengths = {"feature": features}
    arrays = _take(stored, prefix, MACHINE_ARRAYS, lengths)
    known_dimensions = set(arrays["dimensions"]) <= set(range(DIMENSION_COUNT))
    if lengths["basis"] != lengths["support" if arrays["gamma"] else "feature"] or not known_dimensions:
        raise ValueError(prefix)
    return arrays


def read_arrays(path: Path) -> tuple[Arrays, list[Arrays]]:
    """The shared arrays, and each machine's."""
    lengths = {"dimension": DIMENSION_COUNT, "handicap": HANDICAP_COUNT}
    try:
        with np.load(path, allow_pickle=False) as stored:
            present = {name: axes for name, axes in OPTIONAL_ARRAYS.items() if name in stored}
            shared = _take(stored, "", SHARED_ARRAYS | present, lengths)
            prefixes = [name.removesuffix("dimensions") for name in stored if name.endswith(".dimensions")]
            return shared, [_take_machine(stored, prefix, lengths["feature"]) for prefix in prefixes]
    except (ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile):
        raise AffectmapError(f"{path} is damaged or is not a regressor file. Copy the model again.") from None


def write_arrays(path: Path, shared: Mapping[str, Any], machines: list[dict[str, Any]]) -> None:
    arrays = {name: shared[name] for name in SHARED_ARRAYS | OPTIONAL_ARRAYS if shared[name] is not None}
    for number, machine in enumerate(machines):
        arrays |= {f"{number}.{name}": machine[name] for name in MACHINE_ARRAYS}
    np.savez(path, allow_pickle=False, **arrays)
