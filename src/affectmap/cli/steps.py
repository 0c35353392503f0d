"""The Python side of steps/*.sh, which hold the usage texts and name the job scripts."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from affectmap.errors import AffectmapError, reported
from affectmap.extraction.conditioning import condition_folder
from affectmap.extraction.features import compute_vad, make_mfcc
from affectmap.extraction.vectors import extract_xvectors
from affectmap.extractors.catalogue import choose_engine, find_extractor
from affectmap.jobs.launcher import resolve_launcher, stop_with_parent
from affectmap.jobs.runner import Jobs, earlier_stage
from affectmap.recipes.experiment import job_count

AnyPath = click.Path(path_type=Path)


@click.group()
def steps() -> None:
    stop_with_parent()


def step(function: Callable[..., None]) -> click.Command:
    """Add the options that every step has. The step gets a function from its output folder to its `Jobs`."""

    @steps.command(function.__name__)
    @click.option("--nj")
    @click.option("--cmd")
    @click.option("--work")
    @click.option("--log-dir")
    @functools.wraps(function)
    def command(nj: str, cmd: str, work: str, log_dir: str, **arguments: Any) -> None:
        launcher, count = resolve_launcher(cmd), job_count(nj)

        def jobs_for(out: Path) -> Jobs:
            logs = Path(log_dir or out / "log").absolute()
            return Jobs(Path(work or out).absolute(), launcher, count, logs, function.__name__)

        function(jobs_for, **arguments)

    return command


@step
@click.argument("extractor")
@click.argument("data", type=AnyPath)
@click.argument("out", type=AnyPath)
def condition(jobs_for: Callable[[Path], Jobs], extractor: str, data: Path, out: Path) -> None:
    condition_folder(jobs_for(out), find_extractor(extractor), data, out)


@step
@click.option("--job")
@click.option("--config")
@click.argument("data", type=AnyPath, nargs=-1)
def mfcc(jobs_for: Callable[[Path], Jobs], job: str, config: str, data: tuple[Path, ...]) -> None:
    make_mfcc(jobs_for(data[0]), data, Path(config) if config else None, job)


@step
@click.option("--job")
@click.option("--config")
@click.argument("data", type=AnyPath, nargs=-1)
def vad(jobs_for: Callable[[Path], Jobs], job: str, config: str, data: tuple[Path, ...]) -> None:
    compute_vad(jobs_for(data[0]), data, Path(config) if config else None, job)


@step
@click.option("--job")
@click.option("--engine")
@click.argument("extractor")
@click.argument("folders", type=AnyPath, nargs=-1)
def xvectors(
    jobs_for: Callable[[Path], Jobs], job: str, engine: str, extractor: str, folders: tuple[Path, ...]
) -> None:
    pairs = list(zip(folders[::2], folders[1::2], strict=True))
    if len({out.resolve() for _, out in pairs}) < len(pairs):
        raise AffectmapError("two data directories have the same OUT. Give each its own.")
    opened = find_extractor(extractor)
    engine = choose_engine(opened, engine)
    if not earlier_stage():
        opened.prepare(engine)
    extract_xvectors(jobs_for(folders[1]), opened, engine, pairs, job)


if __name__ == "__main__":
    with reported():
        steps()
