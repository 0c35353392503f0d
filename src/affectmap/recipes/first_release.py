"""Taking over the work folders of the first release, which kept no ledger of what it wrote."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from affectmap.files import checksum, read_json
from affectmap.outputs import Owned

GROUP = "first release"
MARKER = ".made-by-affectmap"
TABLES = "wav.scp utt2spk spk2utt spk2gender utt2dur utt2emotion utt2activation utt2valence utt2dominance".split()
BOOKKEEPING = (".lock", "stamps/stage?.json", "xvectors/*/made_from", "xvectors/*/skipped.json")
RECORDS = ("experiment.json", "versions.json", "corpora.json", "inputs.sha256", "sources.json", "features/*/lfpc.scp")
EXTRACTOR = "extractor.json final.raw extract.config min_chunk_size max_chunk_size".split()
EXTRACTOR += [f"conf/{name}.conf" for name in ("mfcc", "vad", "cmn")]
# What the training recipes wrote. The other recipes' stamps list their files.
UNSTAMPED = {
    "tuned": "results/held_out.json whisper/extractor.json whisper/projection.npz",
    "voxceleb": "backend/mean.vec backend/transform.mat backend/plda backend/scores results/RESULTS.md "
    "results/report.html results/verification.csv results/curves.csv results/skipped.csv results/figures/curves.* "
    "results/tables/verification.tex results/tables/settings.tex results/tables/left_out.tex "
    "results/tables/skipped.tex xvectors/train/xvector.scp xvectors/voxceleb1_test/xvector.scp",
}


def _present(folder: Path, patterns: Iterable[str]) -> dict[str, str]:
    paths = (path for pattern in patterns for path in folder.glob(pattern) if path.is_file())
    return {str(path.relative_to(folder)): checksum(path) for path in paths}


def prepared_corpora(store: Path) -> dict[str, Path]:
    return {path.stem: Path(read_json(path)["root"]) for path in store.glob("corpora/*.json")}


def wrote_data_dir(folder: Path) -> bool:
    return (folder / MARKER).is_file()


def adopt_data_dir(folder: Path) -> None:
    """It never read these tables back, so whether they were edited is unknown. A copy is kept."""
    if wrote_data_dir(folder):
        (backup := folder / ".backup" / "first-release").mkdir(parents=True, exist_ok=True)
        for group, names in {"data": TABLES, "feats.scp": ["feats.scp"], "vad.scp": ["vad.scp"]}.items():
            Owned(folder).adopt({group: (checksums := _present(folder, names))})
            for name in checksums:
                shutil.copyfile(folder / name, backup / name)
        (folder / MARKER).unlink()


def adopt_experiment(folder: Path, recipe: str) -> None:
    owned, outputs = Owned(folder), _present(folder, UNSTAMPED.get(recipe, "").split())
    for stamp in folder.glob("stamps/stage?.json"):
        outputs |= read_json(stamp)["outputs"]
    if recipe in UNSTAMPED and (folder / "extractor").is_dir():
        Owned(folder / "extractor").adopt({"extractor": _present(folder / "extractor", EXTRACTOR)})
    groups = {GROUP: outputs, "records": _present(folder, RECORDS), "bookkeeping": _present(folder, BOOKKEEPING)}
    owned.adopt(groups)
    owned.withdraw(["bookkeeping"])
