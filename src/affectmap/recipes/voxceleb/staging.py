"""Tying a stage to what it reads, so that a later one can rely on its files without doing its work again."""

from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any

from affectmap.errors import AffectmapError
from affectmap.files import digest, digest_of_files
from affectmap.jobs.runner import NotComputed, earlier_stage
from affectmap.outputs import PRIVATE
from affectmap.recipes.experiment import Experiment
from affectmap.store import lists_only_stored

Work = Callable[[Experiment, Path], None]  # writes into a folder that stands for the experiment's


def _files_in(path: Path) -> list[Path]:
    if not path.exists():
        raise AffectmapError(f"{path} is missing. Run the stage that writes it.")
    below = (each for each in path.rglob("*") if PRIVATE not in each.relative_to(path).parts)
    return [each for each in (path, *below) if each.is_file()]


class Stages:
    """A recipe's stages, in the order in which they are declared."""

    def __init__(self) -> None:
        self.all: list[Callable[[Experiment], None]] = []

    def add(
        self,
        *,
        reads: Iterable[str] = (),
        settings: Iterable[str] = (),
        also: Callable[[Experiment], Any] = lambda _: None,
    ) -> Callable[[Work], Work]:
        """`reads` are paths in the experiment's folder, `settings` tables of recipe.toml, `also` whatever else."""

        def declare(work: Work) -> Work:
            name, place = work.__name__, len(self.all)

            @wraps(work)
            def run(experiment: Experiment) -> None:
                owned = experiment.owned
                inputs = [digest_of_files(_files_in(experiment.folder / path)) for path in reads]
                choices = [experiment.settings[table] for table in settings]
                stamp: dict[str, Any] = {"made_from": digest(inputs, choices, also(experiment), experiment.work)}
                if place == len(self.all) - 1:
                    stamp["after"] = []  # so that any change of settings withdraws the results: see recipes/stamps.py
                before = owned.stamps().get(name), owned.files(name)
                if earlier_stage():
                    if before[0] != stamp or None in before[1].values():
                        raise NotComputed(name)
                    return
                with owned.publishing(name, stamp=stamp, whole=True, expendable=lists_only_stored) as out:
                    work(experiment, out)
                if before != (stamp, owned.files(name)):
                    owned.withdraw(later.__name__ for later in self.all[place + 1 :])

            self.all.append(run)
            return work

        return declare
