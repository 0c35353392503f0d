"""An nnet3 x-vector network as an extractor."""

from functools import cached_property
from typing import TYPE_CHECKING

from affectmap.extractors.protocol import ENGINES, Embed, Extractor
from affectmap.kaldi.frontend import FrontEnd

if TYPE_CHECKING:
    from affectmap.extractors.xvector.network import Network


class XvectorExtractor(Extractor):
    kind = "xvector"
    required_files = ("final.raw",)
    optional_files = ("extract.config", "min_chunk_size", "max_chunk_size")
    engines = ENGINES
    reads_in_slices = True

    @cached_property
    def front_end(self) -> FrontEnd:
        folders = [self.folder / "conf", self.folder]
        if self.folder.parent.name == "exp":  # Kaldi's layout: conf/ beside exp/
            folders.append(self.folder.parent.parent / "conf")
        return FrontEnd.find(*folders)

    def network(self) -> "Network":
        from affectmap.extractors.xvector.network import Network

        return Network(self.folder, self.front_end)

    def prepare(self, engine: str) -> None:
        network = self.network()
        if engine == "native":
            network.layers()

    def _load(self, precision: str) -> Embed:
        from affectmap.extractors.xvector.network import load

        return load(self.folder, self.front_end, precision)
