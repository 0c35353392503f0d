"""Saving a trained x-vector network as a folder that both affectmap and Kaldi's own scripts take."""

import shutil
from pathlib import Path

from affectmap.extractors.protocol import Extractor
from affectmap.files import write_text
from affectmap.kaldi.frontend import FrontEnd
from affectmap.kaldi.nnet3 import POOLING_WINDOW
from affectmap.outputs import Owned


def save_xvector_folder(extractor: Extractor, front_end: FrontEnd, network: Path, node: str, shortest: int) -> None:
    with Owned(extractor.folder).publishing("extractor", whole=True) as draft:
        extractor.describe(draft)
        front_end.save(draft / "conf")
        shutil.copyfile(network, draft / "final.raw")
        write_text(draft / "extract.config", f"output-node name=output input={node}\n")
        write_text(draft / "min_chunk_size", f"{shortest}\n")
        write_text(draft / "max_chunk_size", f"{POOLING_WINDOW}\n")
