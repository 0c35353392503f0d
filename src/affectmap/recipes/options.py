"""From run.sh's options to an experiment. Every fault that can be seen is reported before any work."""

import re
from pathlib import Path

from affectmap.errors import AffectmapError, say
from affectmap.jobs.launcher import resolve_launcher
from affectmap.recipes.catalogue import KINDS
from affectmap.recipes.experiment import RECORD, Experiment, job_count, whole_number
from affectmap.recipes.settings import Recipe, load_recipe

FOR_EVERY_RECIPE = ("recipe", "stage", "stop_stage", "work", "name", "corpora", "seed", "config", "nj", "cmd")
PATHS = ("corpora", "config", "embeddings")
RIVALS = {"extractor": "embeddings", "embeddings": "extractor"}


def keep_earlier_options(options: dict[str, str], earlier: Experiment) -> None:
    for name, value in earlier.lasting_options.items():
        if name not in options and RIVALS.get(name) not in options:
            options[name] = value
            say(f"Keeping --{name} {value} from the earlier stages")


def new_experiment(options: dict[str, str], name: str, work: Path) -> tuple[Experiment, Recipe]:
    """The experiment, before its kind has chosen its corpora and the rest."""
    for option in options.keys() & PATHS:
        options[option] = str(Path(options[option]).absolute())
    recipe = load_recipe(options["recipe"], Path(options["config"]) if "config" in options else None)
    if unused := options.keys() - {*FOR_EVERY_RECIPE, *KINDS[recipe.kind].options}:
        raise AffectmapError(f"the {recipe.name} recipe does not take --{min(unused)}. See its README.md.")
    nj, launcher = job_count(options.get("nj")), resolve_launcher(options.get("cmd", "local"))
    seed = whole_number("seed", options.get("seed", recipe.settings["experiment"]["seed"]), 0, 2**31)
    return Experiment(recipe.name, name, str(work), recipe.settings, options, nj, launcher, seed, recipe.kind), recipe


def check_options(given: dict[str, str]) -> tuple[Experiment, Recipe]:
    options = {"stage": "0", "work": ".", "cmd": "local"} | {name: value for name, value in given.items() if value}
    recipe_name = Path(options["recipe"]).resolve().name if "/" in options["recipe"] else options["recipe"]
    name = options.get("name", recipe_name)
    if not re.fullmatch(r"[^/.\n][^/\n]*", name):
        raise AffectmapError(f"--name '{name}' must be a folder's name, without '/' or a leading '.'.")
    work = Path(options["work"]).absolute()
    if "\n" in str(work) or work.is_file():
        raise AffectmapError(f"--work {work} must be a folder, with no line break in its name.")
    stage = whole_number("stage", options["stage"], 0, 1000)
    whole_number("stop-stage", options.get("stop_stage", 1000), stage, 1000)
    folder = work / "exp" / name
    if (folder / RECORD).exists() and (earlier := Experiment.load(folder)).recipe == recipe_name and stage:
        keep_earlier_options(options, earlier)
    experiment, recipe = new_experiment(options, name, work)
    KINDS[recipe.kind].choose(experiment)
    return experiment, recipe
