"""Finding the parsers: every `benchmarks/NAME/parser.py` is one."""

import importlib
from pathlib import Path

from tare.base.errors import TareError, nearest_choice
from tare.benchmarks.parsing import Parser


def parser_names() -> list[str]:
    return sorted(path.parent.name for path in Path(__file__).parent.glob("*/parser.py"))


def load_parser(name: str) -> Parser:
    if name not in parser_names():
        raise TareError(f"there is no parser for '{name}'.", nearest_choice(name, parser_names()))
    parser: Parser = importlib.import_module(f"tare.benchmarks.{name}.parser").PARSER
    return parser
