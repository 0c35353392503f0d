"""A write-up as one HTML file that needs no network, and carries its own downloads."""

import base64
import json
from collections.abc import Callable, Sequence
from importlib.metadata import distribution
from pathlib import Path

import jinja2

from affectmap.report.blocks import Block, Explorer, Heading, Paragraph, Summary, Table
from affectmap.report.latex import latex
from affectmap.report.names import folder_hider

TEMPLATES = Path(__file__).with_name("templates")


def _from_package(name: str, path: str) -> str:
    """The packages are there for the scripts that they ship, and are never imported."""
    return Path(str(distribution(name).locate_file(f"{name}/{path}"))).read_text(encoding="utf-8")


def data_url(content: str | bytes, kind: str) -> str:
    encoded = content.encode(errors="replace") if isinstance(content, str) else content
    return f"data:{kind};base64,{base64.b64encode(encoded).decode()}"


def _import_map(has_explorer: bool) -> dict[str, dict[str, str]]:
    """The page's modules import each other by name, with no bundler."""
    sources = {path.stem: path.read_text(encoding="utf-8") for path in sorted(TEMPLATES.glob("*.js"))}
    if has_explorer:
        sources["datatables"] = _from_package("itables", "html/dt_bundle.js")
    else:
        sources = {"scrolling": sources["scrolling"]}
    return {"imports": {name: data_url(source, "text/javascript") for name, source in sources.items()}}


def _rewritten(block: Block, rewrite: Callable[[str], str]) -> Block:
    match block:
        case Paragraph(text):
            return block._replace(text=rewrite(text))
        case Summary(caption, _, facts):
            return block._replace(caption=rewrite(caption), facts={name: rewrite(facts[name]) for name in facts})
        case Table(_, caption, _, rows):
            return block._replace(caption=rewrite(caption), rows=[list(map(rewrite, row)) for row in rows])
    return block


def render_page(title: str, blocks: Sequence[Block], folder: Path) -> str:
    """A page with audio in it is made to be sent, so it names no folder."""
    explorer = next((block for block in blocks if isinstance(block, Explorer)), None)
    if explorer and explorer.clips is not None:
        hide = folder_hider(folder)
        blocks = [_rewritten(block, hide) for block in blocks]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"data_url": data_url, "latex": latex}
    environment.policies["json.dumps_function"] = lambda value, **_: json.dumps(value, separators=(",", ":"))
    return environment.get_template("page.html").render(
        title=title,
        blocks=[(type(block).__name__, block) for block in blocks],
        headings=[block.text for block in blocks if isinstance(block, Heading)],
        explorer=explorer,
        import_map=_import_map(explorer is not None),
        d3=explorer and _from_package("mpld3", "js/d3.v5.min.js"),
    )
