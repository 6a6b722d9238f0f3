"""Keeping users' text from becoming a formula when a table is opened in a spreadsheet."""

import re

# Apostrophes that are already there count too, or unescaping could not tell them from ours.
_FORMULA = re.compile(r"['\s]*[=+\-@]")


def escape(text: str) -> str:
    # Before Python 3.13 the csv module leaves a carriage return unquoted, which splits the row.
    text = text.replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) else text


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
