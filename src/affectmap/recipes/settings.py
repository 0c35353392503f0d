"""A recipe's folder and its settings: recipe.toml over that of its base, with the user's --config on top."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from affectmap.errors import AffectmapError, unknown
from affectmap.files import read_text
from affectmap.places import RECIPE_TREE
from affectmap.recipes.catalogue import KINDS

Settings = dict[str, Any]
Layer = tuple[Path, Settings]


class Recipe(NamedTuple):
    name: str
    kind: str
    settings: Settings
    stages: Path | None  # its own stages.sh, or its base's; without one, those in run.sh are run


def _folder_of(recipe: str) -> Path:
    """A name is looked for in egs/, beside run.sh and then here. Anything else is a folder's path."""
    named = {path.parent.name: path.parent for top in (Path(), RECIPE_TREE) for path in top.glob("egs/*/recipe.toml")}
    if not (folder := named.get(recipe, Path(recipe))).joinpath("recipe.toml").is_file():
        raise unknown("recipe", recipe, named)
    return folder.resolve()


def _read(path: Path) -> Settings:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise AffectmapError(f"{path} is not valid TOML: {error}.") from None


def _layers(recipe: str) -> list[Layer]:
    """Its base's recipe.toml comes before its own."""
    layers: list[Layer] = []
    while recipe:
        path = _folder_of(recipe) / "recipe.toml"
        if any(path == earlier for earlier, _ in layers):
            raise AffectmapError(f"{path} is its own base. Name another recipe in 'base'.")
        layers.insert(0, (path, _read(path)))
        recipe = str(layers[0][1].pop("base", ""))
    return layers


def _merged(layers: Sequence[Layer]) -> Settings:
    merged: Settings = {}
    for _, layer in layers:
        for name, table in layer.items():
            are_tables = isinstance(table, dict) and isinstance(merged.get(name), dict)
            merged[name] = merged[name] | table if are_tables else table
    return merged


def _fault(error: ValidationError, layers: Sequence[Layer]) -> AffectmapError:
    """Name the first fault, and the file that brought it. A misspelt key is reported before the one that it lacks."""
    faults = error.errors()
    fault = min(faults, key=lambda each: each["type"] != "extra_forbidden")
    table, *key = map(str, fault["loc"][:2])
    name = ".".join([table, *key])

    def sets(layer: Settings) -> bool:
        return table in layer and (not key or (isinstance(layer[table], dict) and key[0] in layer[table]))

    path = next((path for path, layer in reversed(layers) if sets(layer)), layers[0][0])
    if fault["type"] == "extra_forbidden":
        tables = ((title, keys) for title, keys in _merged(layers).items() if isinstance(keys, dict))
        known = {f"{title}.{each}" for title, keys in tables if key or title != table for each in keys} - {name}
        known |= {".".join(map(str, each["loc"])) for each in faults if each["type"] == "missing"}
        return AffectmapError(f"{path}: {unknown('setting', name, known)}")
    if fault["type"] == "missing":
        return AffectmapError(f"{path} lacks the setting {name}. Add it, or name a recipe that has it as 'base'.")
    return AffectmapError(f"{path}: {name} cannot be {fault['input']!r}. {fault['msg']}.")


def load_recipe(recipe: str, config: Path | None = None) -> Recipe:
    layers = _layers(recipe)
    folders = [path.parent for path, _ in reversed(layers)]
    kinds = [str(layer.pop("kind")) for _, layer in layers if "kind" in layer] or ["mapping"]
    if kinds[-1] not in KINDS:
        raise unknown(f"kind in {layers[-1][0]}:", kinds[-1], KINDS)
    if config:
        layers.append((config, _read(config)))
    settings = _merged(layers)
    try:
        TypeAdapter(KINDS[kinds[-1]].settings).validate_python(settings, strict=True, extra="forbid")
    except ValidationError as error:
        raise _fault(error, layers) from None
    stages = next((folder / "stages.sh" for folder in folders if (folder / "stages.sh").is_file()), None)
    return Recipe(folders[0].name, kinds[-1], settings, stages)


def load_settings(recipe: str, config: Path | None = None) -> Settings:
    return load_recipe(recipe, config).settings
