"""Which corpora and which extractor an experiment uses."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from affectmap.corpora.catalogue import CORPORA, SYNTHETIC
from affectmap.corpora.datadir import read_about
from affectmap.corpora.download import downloaded_root
from affectmap.corpora.reading import find_corpora
from affectmap.errors import AffectmapError, say
from affectmap.extractors.catalogue import choose_engine, find_extractor
from affectmap.extractors.given.extractor import GivenVectors
from affectmap.kaldi.frontend import CONF_FILES, FrontEnd
from affectmap.kaldi.tables import is_data_dir
from affectmap.recipes import first_release
from affectmap.recipes.experiment import RECORD, Experiment


def _prepared(experiment: Experiment) -> dict[str, Path]:
    """The corpora of this experiment's earlier stages, else all that the work folder has data directories of."""
    if (experiment.folder / RECORD).is_file():
        earlier = Experiment.load(experiment.folder)
        roots = {name: Path(root) for name, root in (earlier.anchors | earlier.corpora).items()}
    else:
        abouts = {folder.name: read_about(folder) for folder in Path(experiment.work).glob("data/*/")}
        roots = first_release.prepared_corpora(experiment.store)
        roots |= {name: Path(about.root) for name, about in abouts.items() if about.name == name}
    return {name: root for name, root in sorted(roots.items()) if name not in SYNTHETIC}


def _is_second_front_end(folder: Path) -> bool:
    about = read_about(folder)
    return Path(about.root).parent.resolve() == folder.parent.resolve() and folder.name.startswith(f"{about.name}_")


class Holdings:
    """The corpora at hand: under --corpora, else prepared by an earlier run, else those that can be fetched.

    A corpus that is asked for by name may also be a data directory that the user has put in WORK/data.
    """

    def __init__(self, experiment: Experiment, wanted: Sequence[str], at_hand: dict[str, Path] | None = None) -> None:
        self._parent = experiment.options.get("corpora")
        self.folders = at_hand or self._find(experiment, wanted)

    def _find(self, experiment: Experiment, wanted: Sequence[str]) -> dict[str, Path]:
        folders = {}
        for name in wanted:
            if name in SYNTHETIC:
                folders[name] = experiment.store / "synthetic" / name
            elif not self._parent and name in CORPORA and CORPORA[name].download:
                folders[name] = downloaded_root(name)
        if self._parent:
            found, others = find_corpora(Path(self._parent))
            folders |= {name: each for name, each in found.items() if name in wanted or not _is_second_front_end(each)}
            strangers = [name for name in others if name not in ("voxceleb1", "voxceleb2", "musan", "rirs")]
            experiment.left_out += [f"{name}: not a known corpus, and it has no manifest.csv" for name in strangers]
        elif int(experiment.options["stage"]) > 0 and not set(wanted) & SYNTHETIC.keys():
            folders = _prepared(experiment) or folders
        own = {name: Path(experiment.work, "data", name) for name in wanted if name not in folders}
        own = {name: each for name, each in own.items() if is_data_dir(each) and read_about(each).name != name}
        return folders | own

    def absence(self, name: str) -> str:
        place = (
            f"expected in {Path(self._parent, name)}" if self._parent else f"expected in --corpora DIR as DIR/{name}"
        )
        source = f"get it from {CORPORA[name].home}" if name in CORPORA else "give that folder a manifest.csv"
        return f"{name}: {place}; {source}"

    def require(self, names: Sequence[str]) -> dict[str, str]:
        if absent := [name for name in names if name not in self.folders]:
            raise self.lacking(absent)
        return {name: str(self.folders[name]) for name in names}

    def lacking(self, names: Sequence[str], advice: str = "") -> AffectmapError:
        at_hand = (
            f"At hand: {', '.join(self.folders)}." if self.folders else "--corpora names the folder above the corpora."
        )
        return AffectmapError("\n  ".join(["missing corpus", *map(self.absence, names), f"{at_hand} {advice}".strip()]))


def choose_anchors(experiment: Experiment) -> None:
    if names := experiment.settings["anchors"]["corpora"]:
        experiment.anchors = Holdings(replace(experiment, left_out=[]), names).require(names)


def choose_extractor(experiment: Experiment) -> None:
    if "embeddings" in experiment.options:
        if "extractor" in experiment.options:
            raise AffectmapError("--embeddings takes the place of --extractor. Give one of them.")
        experiment.use_extractor(GivenVectors.in_file(Path(experiment.options["embeddings"])), "native")
        return
    extractor = find_extractor(experiment.options.get("extractor", experiment.settings["experiment"]["extractor"]))
    experiment.use_extractor(extractor, choose_engine(extractor, experiment.options.get("engine")))
    if extractor.front_end:
        usual = FrontEnd.find()
        if own := [name for name in CONF_FILES if getattr(extractor.front_end, name) != getattr(usual, name)]:
            unused = ", ".join(f"conf/{name}.conf" for name in own)
            say(f"The extractor '{extractor.name}' brings its own front end, in {extractor.folder}. Not used: {unused}")
