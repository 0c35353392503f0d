"""Stamps that say which stages are done, so that a rerun skips them before it has imported anything heavy."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from affectmap.errors import AffectmapError, say
from affectmap.files import digest, digest_of_files, file_state, source_digest
from affectmap.jobs.runner import NotComputed, earlier_stage
from affectmap.kaldi.datadir import keyed_by
from affectmap.kaldi.tables import read_table
from affectmap.recipes import first_release
from affectmap.recipes.experiment import Experiment
from affectmap.store import place_in_store


def choices_of(experiment: Experiment) -> str:
    """A digest of all the options and settings that numbers depend on."""
    settings = {name: table for name, table in experiment.settings.items() if name != "report"}
    extractor = experiment.extractor_folder and experiment.extractor.checksum
    names = ("kind", "seed", "regressor", "sets", "main", "engine")
    return digest(settings, extractor, sorted(experiment.corpora), [getattr(experiment, name) for name in names])


def _state_of_inputs(experiment: Experiment) -> str:
    """A digest of the labels and vectors that the stages after extraction read."""
    tables = [
        digest_of_files(path for path in Path(folder).iterdir() if keyed_by(path.name) and path.is_file())
        for folder in experiment.data.values()
    ]
    listed = [read_table(Path(scp)) for scp in experiment.vectors.values()]
    foreign = {each.rpartition(":")[0] or each for scp in listed for each in scp.values() if not place_in_store(each)}
    return digest(choices_of(experiment), tables, listed, [(file_state(ark) or ())[:2] for ark in sorted(foreign)])


def withdraw_stages(experiment: Experiment, after: str | None = None) -> list[str]:
    """Take away the output of every stamped stage, or of those that follow the one named."""
    stamps = {name: stamp for name, stamp in experiment.owned.stamps().items() if "after" in stamp}
    outdated = [name for name, stamp in stamps.items() if after is None or after in stamp["after"]]
    return experiment.owned.withdraw([*outdated, first_release.GROUP])


class Stamp:
    """A stage that works on the submit node, and writes in the experiment's folder.

    if (stamp := Stamp(experiment, "score", after=["train_svr", "predict"])).is_due():
        with stamp.publishing() as out:
            ...
    """

    def __init__(self, experiment: Experiment, name: str, *, after: tuple[str, ...] = (), also: Any = None) -> None:
        """`also` is whatever else it depends on."""
        self._experiment, self._name, self._owned = experiment, name, experiment.owned
        inputs, stamps = _state_of_inputs(experiment), self._owned.stamps()
        upstream = {earlier: self._owned.files(earlier) for earlier in after}
        for earlier, files in upstream.items():
            if stamps.get(earlier, {}).get("inputs") != inputs or None in files.values():
                raise AffectmapError(
                    f"the results of '{earlier}' in {experiment.folder} are missing or out of date. Run it first."
                )
        self._state = {"inputs": inputs, "after": list(after), "upstream": digest(upstream, experiment.left_out, also)}

    def is_due(self) -> bool:
        stamp, files = self._owned.stamps().get(self._name, {}), self._owned.files(self._name)
        is_current = self._state.items() <= stamp.items() and None not in files.values()
        if earlier_stage():  # an edit to the library alone does not hold up a later stage
            if not is_current:
                raise NotComputed(self._name)
            return False
        if is_current and stamp["source"] == source_digest(""):
            edited = ", ".join(name for name in files if self._owned.is_users(name))
            say(f"  already done; keeping your edits to {edited}" if edited else "  already done")
            return False
        return True

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        """Yield a folder that stands for the experiment's. The stages that follow this one lose their output."""
        stamp = self._state | {"source": source_digest("")}
        with self._owned.publishing(self._name, stamp=stamp, whole=True) as draft:
            yield draft
            withdraw_stages(self._experiment, after=self._name)
