"""Finding the benchmarks in a whole job log."""

from pathlib import Path

from tare.base.text import read_text
from tare.benchmarks.logs import find
from tare.benchmarks.parsers import load_parser, parser_names
from tare.benchmarks.parsing import ParsedRun

LIMIT_MIB = 32
# What MPI libraries say of themselves when asked to, whichever program uses them.
_MPI_SETUP = {
    "MPI version": r"((?:Intel\(R\) MPI Library,|CRAY MPICH) [Vv]ersion [\d.]{1,20})",
    "MPI provider": r"MPI startup\(\): libfabric provider: (\S{1,80})",
}

Programs = dict[str, list[ParsedRun]]


def read_log(path: Path) -> str:
    return read_text(path, LIMIT_MIB)


def programs_in(text: str) -> Programs:
    """The runs, good or not, of every program that the text shows."""
    found = {name: load_parser(name).runs_in(text) for name in parser_names()}
    found = {name: runs for name, runs in found.items() if runs}
    if told := {key: value for key, sign in _MPI_SETUP.items() if (value := find(sign, text))}:
        for run in (run for runs in found.values() for run in runs):
            run.setup = {**told, **run.setup}
    return found
