"""Stamps that say which stages are done, so that a rerun skips them before it has imported anything heavy."""

from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name

from affectmap.errors import say
from affectmap.files import checksum, digest, read_json, source_digest, write_json
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.extraction import vectors_state


def _checksums(experiment: Experiment, names: Iterable[str]) -> dict[str, str | None]:
    paths = {name: experiment.folder / name for name in names}
    return {name: checksum(path) if path.is_file() else None for name, path in paths.items()}


def run_unless_done(experiment: Experiment, stage: int, work: str, *, after: Iterable[int] = ()) -> None:
    """`work` names a function, as 'module:function', that returns the files and folders that it wrote.

    The stamp is written last, so half a stage is never taken as done.
    """
    choices = [getattr(experiment, name) for name in ("recipe", "settings", "seed", "regressor", "sets", "main")]
    inputs = digest(vectors_state(experiment), choices)
    upstream: dict[str, str | None] = {}

    def stamp_of(number: int) -> Path:
        return experiment.folder / "stamps" / f"stage{number}.json"

    for earlier in after:
        stamp = read_json(stamp_of(earlier)) if stamp_of(earlier).exists() else {"inputs": None, "outputs": {}}
        upstream |= _checksums(experiment, stamp["outputs"])
        if stamp["inputs"] != inputs or None in upstream.values():
            raise experiment.missing(f"the results of stage {earlier} are", earlier)
    state = {"inputs": inputs, "upstream": digest(upstream, experiment.left_out), "source": source_digest("")}
    path = stamp_of(stage)
    if path.exists() and (stamp := read_json(path)) == state | {"outputs": _checksums(experiment, stamp["outputs"])}:
        say("  already done")
        return
    path.unlink(missing_ok=True)
    files = [
        file
        for output in resolve_name(work)(experiment)
        for file in (output, *sorted(output.rglob("*")))
        if file.is_file()
    ]
    write_json(
        path, state | {"outputs": _checksums(experiment, (str(file.relative_to(experiment.folder)) for file in files))}
    )
