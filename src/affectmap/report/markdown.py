"""A write-up as Markdown."""

import re
from collections.abc import Iterable

from affectmap.report.blocks import Block, Heading, Paragraph, Picture, Summary, Table


def _escaped(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace("\n", " ")
    return re.sub(r"[\\`*|$]|(?<=\])[(\[]|\b_|_\b", r"\\\g<0>", text)


def _caption(block: Table | Picture) -> str:
    return (f"**{block.number}.** " if block.number else "") + _escaped(block.caption)


def markdown_table(table: Table) -> str:
    rules = ["---:" if is_numeric else "---" for is_numeric in table.numeric]
    lines = (map(_escaped, cells) for cells in (table.full_headings, rules, *table.rows))
    return f"{_caption(table)}\n\n" + "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _list(items: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- **{_escaped(name)}:** {_escaped(text)}" for name, text in items)


def markdown(title: str, blocks: Iterable[Block]) -> str:
    parts = [f"# {_escaped(title)}"]
    for block in blocks:
        match block:
            case Heading(text):
                parts.append(f"## {_escaped(text)}")
            case Paragraph(text, is_warning):
                parts.append(f"> **{_escaped(text)}**" if is_warning else _escaped(text))
            case Summary(caption, headlines, facts):
                scores = ((each.name, f"{each.value} {each.note}".strip().replace("\n", "; ")) for each in headlines)
                parts += [_escaped(caption), _list([*scores, *facts.items()])]
            case Table():
                parts.append(markdown_table(block))
            case Picture(name):
                parts += [f"![{name}](figures/{name}.png)", _caption(block)]
    return "\n\n".join(filter(None, parts)) + "\n"
