"""Which training sets an experiment's corpora allow."""

from pathlib import Path

from affectmap.corpora.corpus import Corpus, corpora_of
from affectmap.corpora.reading import corpus_name
from affectmap.errors import AffectmapError
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.selection import Holdings


def _listed(text: str) -> list[str]:
    return list(dict.fromkeys(corpus_name(name.strip()) for name in text.split(",") if name.strip()))


def choose_sets(experiment: Experiment, at_hand: dict[str, Path] | None = None) -> None:
    """Fill in the experiment's corpora, training sets and main set. `at_hand` saves looking for corpora."""
    wanted, named = experiment.settings["experiment"], experiment.settings["sets"]
    train, test = (_listed(experiment.options.get(option, "")) for option in ("train", "test"))
    sets = {name: named.get(name, [name]) for name in train or wanted["train"] or [wanted["main"]]}
    asked = corpora_of([*(part for parts in sets.values() for part in parts), *test])
    holdings = Holdings(experiment, [*wanted["fetch"], *asked], at_hand)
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

    if not test:
        test = [name for name in wanted["test"] or holdings.folders if name in holdings.folders]
        experiment.left_out += [holdings.absence(name) for name in wanted["test"] if name not in holdings.folders]
        unused = [name for name in holdings.folders if name not in (*training, *test)]
        experiment.left_out += [
            f"{name}: not one of this recipe's corpora; name it in --test to map it" for name in unused
        ]
    experiment.sets = sets
    experiment.corpora = holdings.require(list(dict.fromkeys([*training, *test])))


def require_trainable(experiment: Experiment, corpus: Corpus) -> None:
    has_labels = corpus.is_rated or any(utterance.emotion for utterance in corpus.utterances)
    for name, parts in experiment.sets.items():
        if corpus.name in corpora_of(parts) and not has_labels:
            raise AffectmapError(
                f"{corpus.root} has no ratings and no emotions, so '{name}' cannot train. Give its manifest an "
                "activation, valence, dominance or emotion column, or put it in --test."
            )
