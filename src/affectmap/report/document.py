"""A write-up as a list of blocks, so that its text and tables are written once for every format."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from affectmap.files import atomic_folder, write_text

DOTS_PER_INCH = 110
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "′": "$'$", "−": "$-$",
         "×": r"$\times$", "±": r"$\pm$", "α": r"$\alpha$", "<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}",
         **{character: "\\" + character for character in "&%$#_{}"}}  # fmt: skip


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    is_warning: bool = False


class Table(NamedTuple):
    name: str
    caption: str
    headings: list[str]
    rows: list[list[str]]


class Picture(NamedTuple):
    name: str
    caption: str
    figure: Figure
    in_page: bool = True  # false where the page has an interactive version


class Explorer(NamedTuple):
    """The interactive map, which only the page has."""

    data: dict[str, Any]


def _cell(value: Any, decimals: int) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.{decimals}f}" if isinstance(value, float) else str(value)


@dataclass
class Document:
    title: str
    blocks: list[Heading | Paragraph | Table | Picture | Explorer] = field(default_factory=list)
    stamp: str = ""  # written on every figure and table, which may be seen apart from the document

    def heading(self, text: str) -> None:
        self.blocks.append(Heading(text))

    def paragraph(self, text: str, *, is_warning: bool = False) -> None:
        self.blocks.append(Paragraph(text, is_warning))

    def table(self, name: str, caption: str, table: pd.DataFrame, decimals: int = 3) -> None:
        if len(table):
            rows = [[_cell(value, decimals) for value in row] for row in table.itertuples(index=False)]
            self.blocks.append(Table(name, f"{caption} {self.stamp}".strip(), list(map(str, table.columns)), rows))

    def picture(self, name: str, caption: str, figure: Figure, *, in_page: bool = True) -> None:
        if self.stamp:
            figure.suptitle(self.stamp, color="#B00020", fontsize=10)
        self.blocks.append(Picture(name, caption, figure, in_page))

    def save(self, folder: Path) -> list[Path]:
        """Write figures/, tables/, RESULTS.md and report.html, and return their paths."""
        from affectmap.report.page import render_page

        figures, tables, markdown, page = paths = [
            folder / name for name in ("figures", "tables", "RESULTS.md", "report.html")
        ]
        with atomic_folder(figures) as draft:
            for picture in (block for block in self.blocks if isinstance(block, Picture)):
                picture.figure.savefig(draft / f"{picture.name}.png", dpi=DOTS_PER_INCH)
                picture.figure.set_layout_engine("none")  # it is laid out now, and doing so again takes as long
                picture.figure.savefig(draft / f"{picture.name}.pdf", metadata={"CreationDate": None})
        with atomic_folder(tables) as draft:
            for table in (block for block in self.blocks if isinstance(block, Table)):
                write_text(draft / f"{table.name}.tex", _latex(table))
        write_text(markdown, self.markdown())
        write_text(page, render_page(self, figures))
        return paths

    def markdown(self) -> str:
        parts = [f"# {_escaped(self.title)}"]
        for block in self.blocks:
            match block:
                case Heading(text):
                    parts.append(f"## {_escaped(text)}")
                case Paragraph(text, is_warning):
                    parts.append(f"> **{_escaped(text)}**" if is_warning else _escaped(text))
                case Table(_, caption, headings, rows):
                    lines = (map(_escaped, cells) for cells in (headings, ["---"] * len(headings), *rows))
                    parts += [_escaped(caption), "\n".join(f"| {' | '.join(cells)} |" for cells in lines)]
                case Picture(name, caption):
                    parts += [f"![{name}](figures/{name}.png)", _escaped(caption)]
        return "\n\n".join(parts) + "\n"


def _escaped(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace("\n", " ")
    return re.sub(r"[\\`*|$]|(?<=\])[(\[]|\b_|_\b", r"\\\g<0>", text)


def _latex(table: Table) -> str:
    def escaped(text: str) -> str:
        return "".join(LATEX.get(character, character) for character in text.replace("\n", " "))

    head, *body = (" & ".join(map(escaped, cells)) + r" \\" for cells in (table.headings, *table.rows))
    opening = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(table.caption)}}}",
    ]
    tabular = [
        rf"\begin{{tabular}}{{{'l' * len(table.headings)}}}",
        r"\toprule",
        head,
        r"\midrule",
        *body,
        r"\bottomrule",
    ]
    return "\n".join([*opening, *tabular, r"\end{tabular}", r"\end{table}", ""])
