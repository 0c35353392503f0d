"""A model folder: model.json, the regressors' arrays, and its own copy of the extractor."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from affectmap import __version__
from affectmap.errors import AffectmapError
from affectmap.extractors.catalogue import open_extractor
from affectmap.extractors.protocol import Extractor
from affectmap.files import atomic_folder, read_json, write_json
from affectmap.places import BUNDLED_MODELS
from affectmap.regression.machine import Regressors

FORMAT_VERSION = 1
BUNDLED = ("tuned", "whisper")


@dataclass
class ModelFolder:
    extractor: Extractor
    regressors: Regressors
    regressor_name: str
    training_corpora: list[str]
    synthetic: bool = False

    def save(self, folder: Path) -> None:
        extractor = self.extractor
        description = {
            "format_version": FORMAT_VERSION,
            "affectmap_version": __version__,
            "extractor": {"name": extractor.name, "checksum": extractor.checksum},
            "regressor": self.regressor_name,
            "training_corpora": self.training_corpora,
            "synthetic": self.synthetic,
        }
        with atomic_folder(folder) as draft:
            write_json(draft / "model.json", description)
            extractor.copy_to(draft / "extractor")
            self.regressors.save(draft / "regressors.npz")

    @classmethod
    def open(cls, name: str | Path) -> Self:
        folder = BUNDLED_MODELS / name if name in BUNDLED else Path(name)
        path = folder / "model.json"
        if not path.is_file():
            raise AffectmapError(
                f"the model '{name}' is not {' or '.join(BUNDLED)}, nor a folder with a model.json. "
                "A recipe saves one in exp/NAME/model."
            )
        described = read_json(path)
        try:
            if described["format_version"] > FORMAT_VERSION:
                raise AffectmapError(f"{folder} has a newer format version than this affectmap reads. Upgrade it.")
            extractor = open_extractor(folder.absolute() / "extractor")
            if extractor.checksum != described["extractor"]["checksum"]:
                raise AffectmapError(
                    f"{extractor.folder} is not the extractor that this model was trained on. Copy the model again."
                )
            details = described["regressor"], described["training_corpora"], described["synthetic"]
        except (KeyError, TypeError):
            raise AffectmapError(f"{path} does not describe an affectmap model. Copy the model again.") from None
        return cls(extractor, Regressors.load(folder / "regressors.npz"), *details)
