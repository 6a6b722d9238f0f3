"""The commands and files that the manual shows."""

import re
import shlex

from support.project import REPOSITORY

PAGES = sorted(
    [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("config/**/*.md"), *REPOSITORY.glob("docs/**/*.md")]
)


def page(name):
    return (REPOSITORY / name).read_text()


def section(name, heading):
    text = page(name)
    assert f"\n## {heading}\n" in text
    return text.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def _lines(text):
    return "".join(blocks(text, "sh")).replace("\\\n", " ").splitlines()


def every_command(text):
    """One for each line, whatever its program, as a list of words."""
    return [words for line in _lines(text) if (words := shlex.split(line, comments=True))]


def commands(text):
    """Those of `tare` and `snakemake`, as lists of words."""
    pieces = (piece for line in _lines(text) for piece in re.split(r" (?:&&|\|\|?) ", line))
    found = (re.sub(r"^\s*(\.venv/bin/)?| >.*", "", piece) for piece in pieces)
    return [
        shlex.split(each, comments=True) for each in found if re.match(r"(tare|snakemake)\b", each)
    ]
