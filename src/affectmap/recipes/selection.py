"""Which corpora an experiment uses, and which training sets they allow."""

from collections.abc import Sequence
from pathlib import Path

from affectmap.corpora.catalogue import CORPORA, SYNTHETIC
from affectmap.corpora.corpus import corpora_of
from affectmap.corpora.download import downloaded_root
from affectmap.corpora.reading import corpus_name, find_corpora, manifest_in
from affectmap.errors import AffectmapError
from affectmap.files import read_json
from affectmap.kaldi.tables import is_data_dir
from affectmap.recipes.experiment import Experiment


class Holdings:
    """The corpora at hand: under --corpora, else prepared by an earlier run, else those that can be fetched."""

    def __init__(self, experiment: Experiment, fetchable: Sequence[str]) -> None:
        self._parent = experiment.options.get("corpora")
        self.folders: dict[str, Path] = {}
        for name in fetchable:
            if name in SYNTHETIC:
                self.folders[name] = experiment.store / "synthetic" / name
            elif not self._parent and name in CORPORA and CORPORA[name].download:
                self.folders[name] = downloaded_root(name)
        if self._parent:
            found, others = find_corpora(Path(self._parent))
            self.folders |= found
            strangers = [name for name in others if name not in ("voxceleb1", "voxceleb2", "musan", "rirs")]
            experiment.left_out += [f"{name}: not a known corpus, and it has no manifest.csv" for name in strangers]
        elif int(experiment.options["stage"]) > 0 and not set(fetchable) & SYNTHETIC.keys():
            prepared = {path.stem: Path(read_json(path)["root"]) for path in experiment.store.glob("corpora/*.json")}
            self.folders = {
                name: root for name, root in sorted(prepared.items()) if name not in SYNTHETIC
            } or self.folders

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


def _listed(text: str) -> list[str]:
    return list(dict.fromkeys(corpus_name(name.strip()) for name in text.split(",") if name.strip()))


def choose_sets(experiment: Experiment) -> None:
    """Fill in the experiment's corpora, training sets and main set."""
    wanted, named = experiment.settings["experiment"], experiment.settings["sets"]
    train, test = (_listed(experiment.options.get(option, "")) for option in ("train", "test"))
    sets = {name: named.get(name, [name]) for name in train or wanted["train"] or [wanted["main"]]}
    asked = corpora_of([*(part for parts in sets.values() for part in parts), *test])
    holdings = Holdings(experiment, [*wanted["fetch"], *asked])
    if train:
        holdings.require(asked)
    else:
        sets.setdefault(wanted["main"], named.get(wanted["main"], [wanted["main"]]))
        needed = corpora_of([part for parts in sets.values() for part in parts])
        absent = [name for name in needed if name not in holdings.folders]
        sets = {name: parts for name, parts in sets.items() if not set(corpora_of(parts)) & set(absent)}
        if not sets:
            raise holdings.lacking(absent, "--train names another rated corpus to train on.")
        experiment.left_out += map(holdings.absence, absent)

    everything = list(dict.fromkeys(part for parts in sets.values() for part in parts))
    if not train and wanted["main"] in sets:
        experiment.main = wanted["main"]
    else:
        same = (name for name, parts in (sets | named).items() if set(parts) == set(everything))
        experiment.main = next(same, "+".join(sets))
        sets[experiment.main] = everything
    training = corpora_of(everything)
    for name in training:
        folder = holdings.folders[name]
        if name in CORPORA and not (CORPORA[name].has_ratings or manifest_in(folder) or is_data_dir(folder)):
            raise AffectmapError(f"{name} has emotion classes but no ratings, so it cannot train. Put it in --test.")

    if not test:
        test = [name for name in wanted["test"] or holdings.folders if name in holdings.folders]
        experiment.left_out += [holdings.absence(name) for name in wanted["test"] if name not in holdings.folders]
        unused = [name for name in holdings.folders if name not in (*training, *test)]
        experiment.left_out += [
            f"{name}: not one of this recipe's corpora; name it in --test to map it" for name in unused
        ]
    experiment.sets = sets
    experiment.corpora = holdings.require(list(dict.fromkeys([*training, *test])))
