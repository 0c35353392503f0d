"""A write-up as a list of blocks, so that its text and tables are written once for every format."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from affectmap.files import atomic_file, write_text
from affectmap.outputs import Owned
from affectmap.report.blocks import Block, Explorer, Heading, Headline, Paragraph, Picture, Summary, Table
from affectmap.report.explorer import channels_folder
from affectmap.report.figures import rendered
from affectmap.report.latex import latex
from affectmap.report.markdown import markdown
from affectmap.report.page import render_page

PAGE = "report.html"
CSS_PIXELS_PER_INCH = 96


@dataclass
class Document:
    title: str
    stamp: str = ""  # written on every figure and table, which may be seen apart from the document
    blocks: list[Block] = field(default_factory=list)
    _heading: Heading | None = None

    def add(self, block: Block) -> None:
        self.blocks += [self._heading, block] if self._heading else [block]
        self._heading = None

    def heading(self, text: str) -> None:
        """It appears only if something follows it."""
        self._heading = Heading(text)

    def paragraph(self, text: str, *, is_warning: bool = False) -> None:
        self.add(Paragraph(text, is_warning))

    def summary(self, caption: str, headlines: list[Headline], facts: dict[str, str]) -> None:
        self.add(Summary(caption, headlines, {name: text for name, text in facts.items() if text}))

    def table(self, name: str, caption: str, table: pd.DataFrame, decimals: int = 3, *, number: str = "") -> None:
        if len(table):
            self.add(Table.of(name, f"{caption} {self.stamp}".strip(), table, decimals, number))

    def picture(self, name: str, caption: str, figure: Figure, *, number: str = "", in_page: bool = True) -> None:
        if self.stamp:
            figure.suptitle(self.stamp, color="#B00020", fontsize=10)
        width = round(figure.get_figwidth() * CSS_PIXELS_PER_INCH)
        self.add(Picture(name, caption, rendered(figure, "png"), rendered(figure, "pdf"), width, number, in_page))

    def _write_copies(self, folder: Path) -> None:
        for block in self.blocks:
            for name, write in block.copies.items() if isinstance(block, Explorer) else ():
                write(folder / name)

    def _write_page(self, path: Path) -> None:
        with atomic_file(path) as draft:
            draft.write_bytes(render_page(self.title, self.blocks, path.parent).encode(errors="replace"))

    def save_page(self, path: Path) -> None:
        """Write the page alone, where the user asked for it."""
        channels = Owned(channels_folder(path))
        if channels.has_ledger or any(isinstance(block, Explorer) and block.copies for block in self.blocks):
            with channels.publishing("channels") as draft:
                self._write_copies(draft)
        self._write_page(path)

    def save(self, folder: Path) -> None:
        """Fill an empty folder with RESULTS.md, report.html, figures/ and tables/."""
        for block in self.blocks:
            match block:
                case Picture(name):
                    (folder / "figures").mkdir(parents=True, exist_ok=True)
                    (folder / "figures" / f"{name}.png").write_bytes(block.png)
                    (folder / "figures" / f"{name}.pdf").write_bytes(block.pdf)
                case Table(name):
                    write_text(folder / "tables" / f"{name}.tex", latex(block))
                    write_text(folder / "tables" / f"{name}.csv", block.csv())
        write_text(folder / "RESULTS.md", markdown(self.title, self.blocks))
        self._write_copies(channels_folder(folder / PAGE))
        self._write_page(folder / PAGE)
