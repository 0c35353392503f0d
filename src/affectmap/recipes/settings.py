"""A recipe's settings: its recipe.toml, with the user's --config on top."""

import tomllib
from pathlib import Path
from typing import Any

from affectmap.errors import AffectmapError, unknown
from affectmap.files import read_text
from affectmap.places import RECIPE_TREE

Settings = dict[str, Any]
OPEN_TABLES = ("sets",)  # their keys are the user's to name
CHOICES = {
    "regression.scalings": ("none", "standard"),
    "experiment.protocols": ("speaker", "speaker-text", "cross-corpus", "random", "kfold"),
    **{
        f"{table}.{name}": values
        for table in ("features", "alternatives")
        for name, values in {
            "energy_reference": ("sample", "frame", "full-scale"),
            "energy_over_time": ("mean", "sum"),
            "normalise_in": ("amplitude", "power", "decibel"),
        }.items()
    },
}
MAY_BE_EMPTY = ("experiment.train", "experiment.test", "experiment.compare", "alternatives.")
# Every other number must be above zero.
MAY_BE_ZERO = ("_share", "_weight", "_db", "dropout", "decay", "shrink", "momentum", "seed", "hold_out_every", "scale",
               "-window", "emphasis", "offsets", "-context", "-freq", "threshold", "subset")  # fmt: skip


def recipe_names() -> list[str]:
    return sorted(path.parent.name for path in RECIPE_TREE.glob("egs/*/recipe.toml"))


def _read(path: Path) -> Settings:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise AffectmapError(f"{path} is not valid TOML: {error}.") from None


def _check_value(name: str, value: Any, default: Any) -> None:
    wanted = (int, float) if type(default) is float else (type(default),)
    if type(value) not in wanted:
        raise AffectmapError(
            f"{name} must be like {str(default).lower() if type(default) is bool else repr(default)}, not {value!r}."
        )
    if isinstance(value, list):
        if not value and not name.startswith(MAY_BE_EMPTY):
            raise AffectmapError(f"{name} must not be empty.")
        for element in value:
            _check_value(name, element, default[0] if default else "text")
    elif name in CHOICES and value not in CHOICES[name]:
        raise unknown(f"value of {name},", value, CHOICES[name])
    elif type(value) in (int, float) and not value > 0 and not name.endswith(MAY_BE_ZERO):
        raise AffectmapError(f"{name} must be above zero, not {value}.")


def _override(defaults: Settings, given: Settings, prefix: str = "") -> Settings:
    merged = dict(defaults)
    for key, value in given.items():
        if prefix.rstrip(".") in OPEN_TABLES:
            _check_value(prefix + key, value, ["corpus"])
        elif key not in defaults:
            inside = [
                f"{table}.{name}" for table, names in defaults.items() if isinstance(names, dict) for name in names
            ]
            raise unknown("setting", prefix + key, inside or [prefix + name for name in defaults])
        elif isinstance(defaults[key], dict) and isinstance(value, dict):
            value = _override(defaults[key], value, f"{prefix}{key}.")
        else:
            _check_value(prefix + key, value, defaults[key])
        merged[key] = value
    return merged


def load_settings(recipe: str, config: Path | None = None) -> Settings:
    """A recipe.toml may name another recipe as its `base`, and then lists only what differs."""
    if recipe not in recipe_names():
        raise unknown("recipe", recipe, recipe_names())
    settings = _read(RECIPE_TREE / "egs" / recipe / "recipe.toml")
    if base := settings.pop("base", None):
        inherited = load_settings(base)
        settings = inherited | {table: inherited.get(table, {}) | values for table, values in settings.items()}
    if config is None:
        return settings
    given = _read(config)
    try:
        return _override(settings, given)
    except AffectmapError as error:
        raise AffectmapError(f"{config}: {error}") from None
