"""Checking run.sh's options, so that every fault that can be seen is reported before any work."""

import re
from collections.abc import Callable
from pathlib import Path

from affectmap.errors import AffectmapError, say, unknown
from affectmap.extractors.catalogue import find_extractor
from affectmap.extractors.extras import require_torch
from affectmap.extractors.protocol import ENGINES
from affectmap.files import read_json
from affectmap.jobs.launcher import resolve_launcher
from affectmap.kaldi.binaries import find_kaldi
from affectmap.places import RECIPE_TREE, usable_cores
from affectmap.recipes.experiment import RECORD, Experiment
from affectmap.recipes.selection import Holdings, choose_sets
from affectmap.recipes.settings import load_settings
from affectmap.regression.names import COMPARE_ALL, REGRESSORS

MOST_JOBS = 10_000
# The last stage that each option shapes. A run that starts later keeps the earlier run's value unless given one.
LAST_STAGE_OF = {
    "corpora": 0,
    "train": 0,
    "test": 0,
    "extractor": 0,
    "engine": 0,
    "config": 0,
    "seed": 0,
    "regressor": 4,
}


def _whole_number(options: dict[str, str], name: str, default: int, lowest: int, highest: int) -> int:
    text = options.get(name, str(default))
    if not re.fullmatch(r"\d{1,12}", text) or not lowest <= int(text) <= highest:
        raise AffectmapError(
            f"--{name.replace('_', '-')} takes a whole number from {lowest} to {highest}, not '{text}'."
        )
    return int(text)


def _last_stage(recipe: str) -> int:
    own = RECIPE_TREE / "egs" / recipe / "stages.sh"
    script = own if own.is_file() else RECIPE_TREE / "run.sh"
    return max(map(int, re.findall(r"^stage +(\d+)", script.read_text(encoding="utf-8"), re.MULTILINE)))


def _keep_earlier_options(options: dict[str, str], record: Path, stage: int) -> None:
    if stage and record.is_file() and (earlier := read_json(record))["recipe"] == options["recipe"]:
        for name, value in earlier["options"].items():
            if name not in options and stage > LAST_STAGE_OF.get(name, stage):
                options[name] = value
                say(f"Keeping --{name} {value} from the earlier stages")


def _choose_extractor(experiment: Experiment) -> None:
    options, defaults = experiment.options, experiment.settings["experiment"]
    extractor = find_extractor(options.get("extractor", defaults["extractor"]))
    experiment.extractor_folder, experiment.extractor_name = str(extractor.folder), extractor.name
    if experiment.engine not in extractor.engines:
        experiment.engine = extractor.engines[0]
    extractor.prepare(experiment.engine)


def _choose_regressor(experiment: Experiment) -> None:
    experiment.regressor = experiment.options.get("regressor", experiment.settings["regression"]["regressor"])
    if experiment.regressor not in (*REGRESSORS, COMPARE_ALL):
        raise unknown("regressor", experiment.regressor, (*REGRESSORS, COMPARE_ALL))


def _check_mapping(experiment: Experiment) -> None:
    _choose_regressor(experiment)
    choose_sets(experiment)
    _choose_extractor(experiment)


def _check_lui(experiment: Experiment) -> None:
    names = experiment.settings["corpora"]
    holdings = Holdings(experiment, list(names.values()))
    extras = [names["repeat"], names["rated"]]
    experiment.left_out += [holdings.absence(name) for name in extras if name not in holdings.folders]
    experiment.corpora = holdings.require([names["main"], *(name for name in extras if name in holdings.folders)])
    _choose_extractor(experiment)


def _check_tuned(experiment: Experiment) -> None:
    from affectmap.extractors.whisper.weights import fetch_weights

    experiment.corpora = Holdings(experiment, []).require(experiment.settings["data"]["corpora"])
    experiment.engine = "native"
    require_torch(install=True)
    fetch_weights(experiment.settings["teacher"])


def _check_voxceleb(experiment: Experiment) -> None:
    from affectmap.recipes.voxceleb.plan import check_settings
    from affectmap.recipes.voxceleb.sources import find_sources

    check_settings(experiment.settings)
    experiment.corpora, experiment.left_out = find_sources(experiment.options.get("corpora"))


# Each kind of recipe's checks, and the options that mean nothing to it. Any other recipe maps corpora.
CHECKS: dict[str, tuple[Callable[[Experiment], None], tuple[str, ...]]] = {
    "lui": (_check_lui, ("train", "test", "regressor")),
    "tuned": (_check_tuned, ("train", "test", "regressor", "extractor", "engine")),
    "voxceleb": (_check_voxceleb, ("train", "test", "regressor", "extractor", "engine")),
}


def check_options(given: dict[str, str]) -> Experiment:
    """Also fetches what the extractor and the engine need, since jobs may run where there is no network."""
    options = {"stage": "0", "work": ".", "cmd": "local"} | {name: value for name, value in given.items() if value}
    recipe = options["recipe"]
    load_settings(recipe)
    name = options.get("name", recipe)
    if not re.fullmatch(r"[^/.\n][^/\n]*", name):
        raise AffectmapError(f"--name '{name}' must be a folder's name, without '/' or a leading '.'.")
    work = Path(options["work"]).absolute()
    if "\n" in str(work) or work.is_file():
        raise AffectmapError(f"--work {work} must be a folder, with no line break in its name.")
    stage = _whole_number(options, "stage", 0, 0, _last_stage(recipe))
    _whole_number(options, "stop_stage", 99, stage, 1000)
    for option in options.keys() & {"corpora", "config"}:
        options[option] = str(Path(options[option]).absolute())
    _keep_earlier_options(options, work / "exp" / name / RECORD, stage)

    check, meaningless = CHECKS.get(recipe, (_check_mapping, ()))
    if unused := options.keys() & meaningless:
        raise AffectmapError(f"the {recipe} recipe does not take --{min(unused)}. See egs/{recipe}/README.md.")
    settings = load_settings(recipe, Path(options["config"]) if "config" in options else None)
    nj = _whole_number(options, "nj", usable_cores(), 1, MOST_JOBS)
    seed = _whole_number(options, "seed", settings["experiment"]["seed"], 0, 2**31)
    experiment = Experiment(recipe, name, str(work), settings, options, nj, resolve_launcher(options["cmd"]), seed)
    experiment.engine = options.get("engine", "kaldi")
    if experiment.engine not in ENGINES:
        raise unknown("engine", experiment.engine, ENGINES)
    check(experiment)
    if experiment.engine == "kaldi":
        find_kaldi()
    return experiment
