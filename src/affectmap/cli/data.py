"""The subcommands for Kaldi data directories and the store beneath them."""

from pathlib import Path

import click

from affectmap.corpora import datadir_tools as tools
from affectmap.errors import AffectmapError, say

Folder = click.Path(file_okay=False, path_type=Path)
List = click.Path(dir_okay=False, path_type=Path)


@click.group()
def data() -> None:
    """Validate, fix, split, subset and combine Kaldi data directories."""


@data.command()
@click.argument("folder", type=Folder)
def validate(folder: Path) -> None:
    """Check that the tables are sorted and agree with each other."""
    if problems := list(tools.problems(folder)):
        raise AffectmapError(
            "\n  ".join([f"{folder} is not valid; 'affectmap data fix' mends most faults.", *problems])
        )
    say(f"{folder} is valid")


@data.command()
@click.argument("folder", type=Folder)
def fix(folder: Path) -> None:
    """Sort the tables, and drop utterances that one of them lacks. The old tables are kept."""
    dropped, backup = tools.fix(folder)
    say(f"dropped {len(dropped)} utterance(s){': ' if dropped else ''}{' '.join(dropped[:20])}\nold tables: {backup}")
    for problem in tools.problems(folder):
        raise AffectmapError(f"a fault remains that needs new ids. {problem}")


@data.command()
@click.argument("folder", type=Folder)
@click.argument("count", type=click.IntRange(1))
def split(folder: Path, count: int) -> None:
    """Split into COUNT parts, in FOLDER/splitCOUNTutt."""
    print(*tools.split(folder, count), sep="\n")


@data.command()
@click.argument("source", type=Folder)
@click.argument("target", type=Folder)
@click.option("--count", type=click.IntRange(1), help="Keep this many, spread evenly.")
@click.option("--utt-list", type=List, help="Keep the utterances in this file's first column.")
@click.option("--spk-list", type=List, help="Keep the speakers in this file's first column.")
def subset(source: Path, target: Path, count: int | None, utt_list: Path | None, spk_list: Path | None) -> None:
    """Copy some of SOURCE's utterances to the new folder TARGET."""
    say(
        f"kept {tools.subset(source, target, count=count, utterance_list=utt_list, speaker_list=spk_list)} utterance(s)"
    )


@data.command()
@click.argument("target", type=Folder)
@click.argument("sources", type=Folder, nargs=-1, required=True)
def combine(target: Path, sources: tuple[Path, ...]) -> None:
    """Join SOURCES in the new folder TARGET."""
    for name in tools.combine(target, sources):
        say(f"left out {name}, which not every source has")


@click.command()
@click.option("--work", type=Folder, default=".", help="The recipes' work folder (default: the current one).")
@click.option("--dry-run", is_flag=True, help="Only list what would go.")
def clean(work: Path, dry_run: bool) -> None:
    """Free what no experiment and no data directory uses from store/.

    Delete the folders in exp/ and data/ that you no longer want, then run this.
    """
    from affectmap.recipes.cleaning import clean_store

    freed = clean_store(work, dry_run=dry_run)
    for folder, size in freed if dry_run else ():
        print(f"{size / 1e6:10,.1f} MB  {folder}")
    say(f"{'would free' if dry_run else 'freed'} {sum(size for _, size in freed) / 1e6:,.1f} MB in {work / 'store'}")
