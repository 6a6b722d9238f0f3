"""Finding the benchmarks in a whole job log."""

from pathlib import Path

from tare.benchmarks.parsers import load_parser, parser_names
from tare.benchmarks.parsing import ParsedRun
from tare.text import read_text

LIMIT_MIB = 32


def read_log(path: Path) -> str:
    return read_text(path, LIMIT_MIB)


def programs_in(text: str) -> dict[str, list[ParsedRun]]:
    """The runs, good or not, of every program that the text shows."""
    found = {name: load_parser(name).parse(text) for name in parser_names()}
    return {name: runs for name, runs in found.items() if runs}
