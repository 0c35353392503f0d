"""A model folder: model.json, the regressors' arrays, and its own copy of the extractor."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from affectmap.errors import AffectmapError
from affectmap.extractors.catalogue import open_extractor
from affectmap.extractors.protocol import Extractor
from affectmap.files import atomic_folder
from affectmap.places import BUNDLED_MODELS
from affectmap.regression import stored
from affectmap.regression.machine import Regressors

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
            "extractor": {"name": extractor.name, "checksum": extractor.checksum},
            "regressor": self.regressor_name,
            "training_corpora": self.training_corpora,
            "synthetic": self.synthetic,
        }
        with atomic_folder(folder) as draft:
            stored.write_description(draft, description)
            extractor.copy_to(draft / stored.EXTRACTOR)
            self.regressors.save(draft / stored.ARRAYS)

    @classmethod
    def open(cls, name: str | Path) -> Self:
        folder = BUNDLED_MODELS / name if name in BUNDLED else Path(name)
        if not (folder / stored.DESCRIPTION).is_file():
            raise AffectmapError(
                f"the model '{name}' is not {' or '.join(BUNDLED)}, nor a folder with a model.json. "
                "A recipe saves one in exp/NAME/model."
            )
        described = stored.read_description(folder)
        extractor = open_extractor(folder.absolute() / stored.EXTRACTOR)
        if extractor.checksum != described["extractor"]["checksum"]:
            raise AffectmapError(
                f"{extractor.folder} is not the extractor that this model was trained on. Copy the model again."
            )
        details = described["regressor"], described["training_corpora"], described["synthetic"]
        return cls(extractor, Regressors.load(folder / stored.ARRAYS), *details)
