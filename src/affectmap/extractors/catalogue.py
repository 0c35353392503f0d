"""Every kind of extractor, and finding the one that a user names."""

from pathlib import Path

from affectmap.errors import AffectmapError, unknown
from affectmap.extractors.egemaps.extractor import EgemapsExtractor
from affectmap.extractors.huggingface.extractor import PREFIX, HuggingFaceExtractor
from affectmap.extractors.lfpc.extractor import LfpcExtractor
from affectmap.extractors.protocol import ENGINES, Extractor
from affectmap.extractors.stored import DESCRIPTION, read_description
from affectmap.extractors.whisper.extractor import WhisperExtractor
from affectmap.extractors.xvector.extractor import XvectorExtractor
from affectmap.places import BUNDLED_MODELS

KINDS: dict[str, type[Extractor]] = {
    each.kind: each
    for each in (XvectorExtractor, WhisperExtractor, LfpcExtractor, EgemapsExtractor, HuggingFaceExtractor)
}
NAMES = ("tuned", "whisper", "voxceleb", "lfpc", "egemaps")


def open_extractor(folder: Path) -> Extractor:
    described = read_description(folder)
    if described.kind not in KINDS:
        raise unknown(f"kind in {folder / DESCRIPTION}:", described.kind, KINDS)
    kind = KINDS[described.kind]
    for needed in kind.required_files:
        if not (folder / needed).is_file():
            raise AffectmapError(f"{folder} has no {needed}. Give the folder that holds it.")
    return kind(folder, described.name, described.normalise, described.training_corpora, described.settings)


def choose_engine(extractor: Extractor, engine: str | None) -> str:
    """The engine asked for, unless this kind has only another."""
    if engine and engine not in ENGINES:
        raise unknown("engine", engine, ENGINES)
    return engine if engine and engine in extractor.engines else extractor.engines[0]


def find_extractor(name: str | Path) -> Extractor:
    """Open an extractor by name or folder. A model's folder, or an unpacked Kaldi archive, will do too."""
    if isinstance(name, str) and name.startswith(PREFIX):
        return HuggingFaceExtractor.named(name)
    if name == "voxceleb":
        from affectmap.extractors.xvector.public_model import fetch_public_model

        return XvectorExtractor(fetch_public_model(), "voxceleb")
    folder = BUNDLED_MODELS / name if name in NAMES else Path(name).absolute()
    if not folder.is_dir():
        raise AffectmapError(f"the extractor '{name}' is neither a folder nor one of: {', '.join(NAMES)}, hf:NAME.")
    if not (folder / "final.raw").exists():
        inside = [*folder.glob("extractor"), *(path.parent for path in folder.glob("exp/*/final.raw"))]
        folder = inside[0] if len(inside) == 1 else folder
    return open_extractor(folder)
