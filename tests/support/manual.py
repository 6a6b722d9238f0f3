"""The commands and files that the manual shows."""

import re
import shlex

from support.project import REPOSITORY

PAGES = sorted(
    [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("config/**/*.md"), *REPOSITORY.glob("docs/**/*.md")]
)


def section(page, heading):
    text = (REPOSITORY / page).read_text()
    assert f"\n## {heading}\n" in text
    return text.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def commands(text):
    """Those of `tare` and `snakemake`, as lists of words."""
    lines = "".join(blocks(text, "sh")).replace("\\\n", " ").splitlines()
    pieces = (piece for line in lines for piece in re.split(r" (?:&&|\|\|?) ", line))
    found = (re.sub(r"^\s*(\.venv/bin/)?| >.*", "", piece) for piece in pieces)
    return [
        shlex.split(each, comments=True) for each in found if re.match(r"(tare|snakemake)\b", each)
    ]
