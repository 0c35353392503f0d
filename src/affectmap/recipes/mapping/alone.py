"""An experiment that begins at training, on data directories and vectors that a user brings."""

from pathlib import Path

from affectmap.corpora.datadir import read_about
from affectmap.errors import AffectmapError
from affectmap.recipes.begin import lock_unless_held, record
from affectmap.recipes.experiment import RECORD, Experiment
from affectmap.recipes.mapping.sets import choose_sets
from affectmap.recipes.mapping.settings import choose_regressor
from affectmap.recipes.options import new_experiment
from affectmap.recipes.vectors import name_pairs, use_vectors
from affectmap.scale import DIMENSIONS

KEPT = ("recipe", "config", "seed", "regressor")


def begin_alone(folder: Path, paths: tuple[Path, ...], given: dict[str, str]) -> Experiment:
    """Unless --train says otherwise, every data directory with ratings trains, and the others are mapped."""
    folder = folder.absolute()
    earlier = Experiment.load(folder) if (folder / RECORD).exists() else None
    pairs = name_pairs(paths, earlier.data if earlier else {})
    extra = {name: read_about(data) for name, (data, _) in pairs.items() if (data / "utt2kind").is_file()}
    scored = {name: data for name, (data, _) in pairs.items() if name not in extra}
    rated = [name for name, data in scored.items() if any((data / f"utt2{each}").is_file() for each in DIMENSIONS)]
    rated = rated or [name for name, data in scored.items() if (data / "utt2emotion").is_file()]
    if not rated and "train" not in given:
        raise AffectmapError(f"{paths[0]} has no labels. Add a table such as utt2valence or utt2emotion.")
    kept = {name: value for name, value in earlier.options.items() if name in KEPT} if earlier else {}
    options = {"recipe": "open", "stage": "0", "train": ",".join(rated), "test": ",".join(scored)} | kept | given
    work = Path(given.get("work") or (folder.parents[1] if folder.parent.name == "exp" else folder)).absolute()
    experiment, _ = new_experiment(options, folder.name, work)
    if experiment.kind != "mapping":
        raise AffectmapError(f"the {experiment.recipe} recipe trains no regressors. Use --recipe open or paper.")
    experiment.location = str(folder)
    choose_regressor(experiment)
    choose_sets(experiment, scored)
    experiment.extra = {name: about.name for name, about in extra.items()}
    experiment.anchors = {about.name: about.root for name, about in extra.items() if name.endswith("_anchor")}
    use_vectors(experiment, pairs)
    lock_unless_held(folder)
    record(experiment)
    return experiment
