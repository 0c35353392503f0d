"""A table as LaTeX that fits the page, with no package but booktabs.

Nothing can be scaled without further packages, so the layout is worked out here from the widths of Computer Modern,
which is wider than the usual journal fonts. A table that is too wide wraps its cells, then takes a smaller size, and
then goes on in a second part with its key columns repeated. So does one that is too long.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from affectmap.report.blocks import Table

# Points, from the article class on A4: the text of one column, a column of two, and what a float may take of a page.
PAGE_WIDTH, COLUMN_WIDTH, MOST_HEIGHT = 344, 220, 430


class Size(NamedTuple):
    points: int
    em: float  # the smaller sizes of Computer Modern are drawn wider
    gap: float  # between columns

    def room(self, columns: int, points: float = PAGE_WIDTH) -> float:
        return (points - self.gap * (columns - 1)) / self.em


USUAL, SMALL, SMALLEST = Size(9, 9.25, 8), Size(8, 8.5, 6), Size(7, 7.98, 4)
EMS = {
    **dict.fromkeys("abcdeghknopquvxyz", 0.56),
    **dict.fromkeys("0123456789acegoz/$*", 0.5),
    **dict.fromkeys("rst()", 0.4),
    **dict.fromkeys("fj- \N{NO-BREAK SPACE}", 0.34),
    **dict.fromkeys("il.,:;'[]!′", 0.29),
    **dict.fromkeys("BCEFLPSTZw", 0.73),
    **dict.fromkeys("mM%", 0.92),
    **dict.fromkeys("W—…ÆŒ", 1.2),
}
USUAL_EM = 0.8
WIDEST_WORD = 8  # in ems; a longer one, such as a path, may break anywhere

SYMBOLS = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\N{NO-BREAK SPACE}": "~",
    "′": "$'$", "−": "$-$", "×": r"$\times$", "±": r"$\pm$", "α": r"$\alpha$", "≤": r"$\leq$", "≥": r"$\geq$",
    "Δ": r"$\Delta$", "†": r"\dag{}", "<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "*": "{*}",
    **{character: "\\" + character for character in "&%$#_{}"},
}  # fmt: skip
# What pdflatex can set in its default font encoding, besides ASCII.
LETTERS = "ßæÆøØœŒłŁ–—‘’“”…ÀÁÂÃÄÅÇÈÉÊËÌÍÎÏÑÒÓÔÕÖÙÚÛÜÝàáâãäåçèéêëìíîïñòóôõöùúûüýÿĆćČčĎďĚěĞğİıŃńŇňŐőŘřŚśŞşŠšŤťŮůŰűŹźŻżŽž"


def _settable(text: str) -> str:
    """Any other character would stop pdflatex, so it is given by its number."""
    text = re.sub(r"[\t\n\r ]+", " ", unicodedata.normalize("NFC", text)).strip()
    return "".join(
        each if " " <= each <= "~" or each in SYMBOLS or each in LETTERS else f"<U+{ord(each):04X}>" for each in text
    )


def _as_numbers(text: str) -> str:
    return text.replace("-", "−").replace(", ", ",\N{NO-BREAK SPACE}")


def _ems(text: str) -> float:
    return sum(EMS.get(character, USUAL_EM) for character in text)


def _escaped(text: str, breaks_over: float = float("inf")) -> str:
    def word(letters: str) -> str:
        joint = r"\hspace{0pt}" if _ems(letters) > breaks_over else ""
        return joint.join(SYMBOLS.get(letter, letter) for letter in letters)

    return re.sub("-(?=-)", "-{}", " ".join(map(word, text.split(" "))))


def _wrapped(text: str, ems: float) -> list[str]:
    lines = [""]
    for word in text.split(" "):
        if lines[-1] and _ems(f"{lines[-1]} {word}") > ems:
            lines.append("")
        for letter in f" {word}" if lines[-1] else word:
            if _ems(lines[-1] + letter) > ems + 1e-6:
                lines.append("")
            lines[-1] += letter
    return lines


@dataclass(frozen=True)
class Column:
    """Widths are in ems."""

    group: str
    heading: str
    cells: list[str]
    is_numeric: bool
    least: float  # with every cell wrapped
    whole: float  # with only the heading wrapped


def _columns(table: Table) -> list[Column]:
    columns = []
    for index, (group, heading, is_numeric) in enumerate(zip(table.groups, table.headings, table.numeric, strict=True)):
        group_share = _ems(_settable(group)) / table.groups.count(group)
        group, heading = _settable(group), _settable(heading)
        cells = [_settable(_as_numbers(row[index]) if is_numeric else row[index]) for row in table.rows]
        longest_word = max(_ems(word) for text in (heading, *cells) for word in text.split(" "))
        longest_cell = max(map(_ems, cells), default=0)
        prose = longest_cell / 5  # a sentence should not stand one word to a line
        least = min(max(longest_word, prose, group_share, 1), WIDEST_WORD)
        columns.append(Column(group, heading, cells, is_numeric, least, max(least, longest_cell)))
    return columns


def _fit(columns: Sequence[Column], size: Size) -> bool:
    return sum(column.least for column in columns) <= size.room(len(columns))


def _side_by_side(columns: Sequence[Column], keys: int) -> Iterator[list[Column]]:
    """As many columns as fit, time after time. A group stays together if it can."""
    size = SMALLEST if _fit(columns, SMALLEST) else SMALL
    leading = list(columns[:keys])
    part = leading
    for group, members in groupby(columns[keys:], lambda column: column.group):
        together = list(members)
        for added in [together] if group and _fit(leading + together, size) else [[column] for column in together]:
            if part != leading and not _fit(part + added, size):
                yield part
                part = leading
            part = part + added
    yield part


def _widths(columns: Sequence[Column], room: float) -> list[float]:
    """Spare room goes first to the columns that need least of it, so that few wrap."""
    widths = [column.least for column in columns]
    waiting = sorted(range(len(columns)), key=lambda index: columns[index].whole - columns[index].least)
    for done, index in enumerate(waiting):
        widths[index] = min(columns[index].whole, widths[index] + (room - sum(widths)) / (len(waiting) - done))
    for index, column in enumerate(columns):
        if 0 < _ems(column.heading) - widths[index] <= room - sum(widths):
            widths[index] = _ems(column.heading)
    return widths


def _stacked(text: str, ems: float, side: str) -> str:
    lines = [_escaped(line) for line in _wrapped(text, ems)]
    stacked = r"\\".join(lines)
    return stacked if len(lines) == 1 else rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \tabularnewline"


def _head(columns: Sequence[Column], widths: Sequence[float]) -> list[str]:
    spans, rules, headings = [], "", []
    for group, members in groupby(range(len(columns)), lambda index: columns[index].group):
        own = list(members)
        title = _stacked(group, sum(widths[index] for index in own), "c")
        margins = ("@{}" if own[0] == 0 else "") + "c" + ("@{}" if own[-1] == len(columns) - 1 else "")
        spans.append(rf"\multicolumn{{{len(own)}}}{{{margins}}}{{{title}}}")
        rules += rf"\cmidrule(l{{2pt}}r{{2pt}}){{{own[0] + 1}-{own[-1] + 1}}}" if group else ""
    for column, width in zip(columns, widths, strict=True):
        side = "r" if column.is_numeric else "l"
        headings.append((r"\hfill " * column.is_numeric) + _stacked(column.heading, width, side))
    return [_row(spans), rules, _row(headings)] if rules else [_row(headings)]


def _tabulars(columns: Sequence[Column]) -> Iterator[tuple[bool, list[str]]]:
    """The lines of one tabular for each page, and whether it fits a column of two."""
    is_roomy = sum(column.whole for column in columns) <= USUAL.room(len(columns))
    size = USUAL if is_roomy else SMALL if _fit(columns, SMALL) else SMALLEST
    widths, leading = _widths(columns, size.room(len(columns))), size.points + 2
    specification, cells = "", []
    for column, width in zip(columns, widths, strict=True):
        if width >= column.whole:
            specification += "r" if column.is_numeric else "l"
            cells.append([_escaped(cell) for cell in column.cells])
        else:
            specification += f"p{{{width * size.em:.1f}pt}}"
            side = r"\raggedleft " if column.is_numeric else r"\raggedright "
            cells.append([side + _escaped(cell, breaks_over=width) for cell in column.cells])
    pages: list[list[str]] = [[]]
    height, spacing = 0, 2 * ("p" in specification)  # wrapped rows would run into each other
    for index, row in enumerate(zip(*cells, strict=True)):
        lines = max(len(_wrapped(column.cells[index], width)) for column, width in zip(columns, widths, strict=True))
        if pages[-1] and height + lines * leading > MOST_HEIGHT:
            pages.append([])
            height = 0
        pages[-1].append(rf"\addlinespace[{spacing}pt] " * bool(spacing and pages[-1]) + _row(row))
        height += lines * leading + spacing
    for body in pages:
        opening = rf"\fontsize{{{size.points}}}{{{leading}}}\selectfont\setlength{{\tabcolsep}}{{{size.gap / 2}pt}}"
        tabular = [
            rf"\begin{{tabular}}{{@{{}}{specification}@{{}}}}",
            r"\toprule",
            *_head(columns, widths),
            r"\midrule",
        ]
        is_narrow = sum(widths) <= size.room(len(columns), COLUMN_WIDTH)
        yield is_narrow, [opening, *tabular, *body, r"\bottomrule", r"\end{tabular}"]


def latex(table: Table) -> str:
    """Floats that fit a page of one column or of two. The table's label is `tab:` and its name."""
    parts = [each for columns in _side_by_side(_columns(table), table.key_columns) for each in _tabulars(columns)]
    environment = "table" if all(is_narrow for is_narrow, _ in parts) else "table*"
    lines = [r"% Needs \usepackage{booktabs}"]
    for index, (_, tabular) in enumerate(parts):
        caption = rf"\caption{{{_escaped(_settable(table.caption), 2 * WIDEST_WORD)}}}\label{{tab:{table.name}}}"
        lines += [
            rf"\begin{{{environment}}}[tp]",
            r"\centering",
            r"\addtocounter{table}{-1}\caption[]{Continued.}" if index else caption,
            r"\smallskip",
            *tabular,
            rf"\end{{{environment}}}",
        ]
    return "\n".join(lines) + "\n"
