"""Which data directories and vectors an experiment reads, and what made those vectors."""

from collections.abc import Sequence
from pathlib import Path

from affectmap.corpora.datadir import read_about
from affectmap.errors import AffectmapError, say
from affectmap.extraction.vectors import SCP, maker_of
from affectmap.extractors.given.extractor import GivenVectors
from affectmap.jobs.runner import earlier_stage
from affectmap.recipes.experiment import Experiment

UNKNOWN_MAKER = "your own vectors"


def name_pairs(paths: Sequence[Path], known: dict[str, str]) -> dict[str, tuple[Path, Path]]:
    """From arguments DATA XVECTORS DATA XVECTORS..., each corpus's data directory and scp file."""
    if len(paths) % 2:
        raise AffectmapError(f"{paths[-1]} has no XVECTORS after it. Give each data directory with its xvector.scp.")
    name_of, pairs = {Path(folder).resolve(): name for name, folder in known.items()}, {}
    for data, vectors in zip(paths[::2], paths[1::2], strict=True):
        scp = vectors / SCP if vectors.is_dir() else vectors
        if not data.is_dir() or not scp.is_file():
            raise AffectmapError(f"{scp if data.is_dir() else data} does not exist. Give DATA, then its xvector.scp.")
        folder, corpus = data.resolve(), read_about(data).name
        name = name_of.get(folder) or (corpus if corpus and folder.name.startswith(f"{corpus}_") else folder.name)
        if name in pairs:
            raise AffectmapError(f"two data directories go by the name '{name}'. Rename one.")
        pairs[name] = data.absolute(), scp.absolute()
    return pairs


def use_vectors(experiment: Experiment, pairs: dict[str, tuple[Path, Path]]) -> None:
    """Point the experiment at these tables. Its extractor becomes the one that really made the vectors, if any did."""
    experiment.data = {name: str(data) for name, (data, _) in pairs.items()}
    experiment.vectors = {name: str(scp) for name, (_, scp) in pairs.items()}
    makers = {scp: maker_of(Path(scp)) for scp in experiment.vectors.values()}
    known = {maker[0].checksum: maker for maker in makers.values() if maker}
    if len(known) > 1:
        names = " and ".join(extractor.name for extractor, _ in known.values())
        raise AffectmapError(f"the vectors come from different extractors ({names}). Make them all with one.")
    if not (foreign := [scp for scp, maker in makers.items() if not maker]):
        experiment.use_extractor(*known.popitem()[1])
        return
    if experiment.extractor.takes_audio and not earlier_stage():
        say(f"  {foreign[0]} is not what '{experiment.extractor_name}' wrote, so it counts as {UNKNOWN_MAKER}")
    name = UNKNOWN_MAKER if experiment.extractor.takes_audio else experiment.extractor_name or UNKNOWN_MAKER
    experiment.use_extractor(GivenVectors(experiment.folder, name), "native")
