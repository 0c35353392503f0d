"""Keeping users' text from being run as a formula when a CSV file is opened in a spreadsheet."""

import re

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
NEGATIVE_NUMBER = re.compile(r"-[0-9]+([.,][0-9]+)?")


def as_text(cell: str) -> str:
    return f"'{cell}" if cell.startswith(FORMULA_STARTS) and not NEGATIVE_NUMBER.fullmatch(cell) else cell


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell


def as_path(path: str) -> str:
    """With ./ in front, a path is safe and still names the same file."""
    return f"./{path}" if path != "-" and path.startswith(FORMULA_STARTS) else path
