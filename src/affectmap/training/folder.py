"""Saving a trained x-vector network as a folder that both affectmap and Kaldi's own scripts take."""

import shutil
from pathlib import Path

from affectmap.embedding.extractor import Extractor
from affectmap.embedding.frontend import FrontEnd
from affectmap.embedding.nnet3 import POOLING_WINDOW
from affectmap.files import atomic_folder, write_text


def save_xvector_folder(extractor: Extractor, front_end: FrontEnd, network: Path, node: str, shortest: int) -> None:
    with atomic_folder(extractor.folder) as draft:
        extractor.describe(draft)
        front_end.save(draft / "conf")
        shutil.copyfile(network, draft / "final.raw")
        write_text(draft / "extract.config", f"output-node name=output input={node}\n")
        write_text(draft / "min_chunk_size", f"{shortest}\n")
        write_text(draft / "max_chunk_size", f"{POOLING_WINDOW}\n")
