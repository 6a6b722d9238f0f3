"""The `tare` command.

Each module here is one subcommand: its docstring is the help, and it has `add_arguments(parser)`
and `run(args) -> int`. Modules import heavy libraries inside `run`, so that `--help` is quick.
"""

import argparse
import importlib
import os
import pkgutil
import sys
from collections.abc import Sequence

from tare import __version__
from tare.base.errors import USER_ERRORS, print_error
from tare.base.garbage import collecting_seldom


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tare",
        description="What each container runtime costs your workload, and how sure that is.",
        epilog="example: tare doctor",
    )
    parser.add_argument("--version", action="version", version=f"tare {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(__path__):
        if found.name.startswith("_"):
            continue
        module = importlib.import_module(f"{__name__}.{found.name}")
        description = module.__doc__ or ""
        command = commands.add_parser(
            found.name.rstrip("_"),  # `import` cannot be a module's name
            help=description.partition("\n")[0],
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


@collecting_seldom()
def main(argv: Sequence[str] | None = None) -> int:
    args = _build_parser().parse_args(argv)
    try:
        status: int = args.run(args)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # Keeps the interpreter from complaining again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except USER_ERRORS as error:
        print_error(error)
        return 2
    except KeyboardInterrupt:
        return 130
