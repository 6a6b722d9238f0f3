"""Measure what a container costs your command, here and now. It needs no project.

It runs the command natively and under each runtime, pair after pair, until there is a verdict or
the time limit is reached. It runs on this machine, or on the nodes of the Slurm job that you are
in, and stores no record. Files that the command's arguments name are copied into each run's
working folder. With --once, or for a case of a study, it runs one round and shows what each side
did. With --image, it compares your image, as it is, with the same command in your shell, and says
why it is slower and what to change. The exit status is 1 if a runtime failed.

example: tare try -- xz -k data
example: tare try --image app.sif -- python train.py
example: tare try --runtime apptainer --runtime podman-runc --tsv cost.tsv -- python3 train.py
example: tare try --once --metric 'rate=Rate: (\\S+)' --set nodes=2 --program module=cfd -- solver
example: tare try --study demo gromacs
"""

import argparse

from tare.base.errors import TareError

USUAL_RUNTIME, USUAL_TIME_LIMIT = "apptainer", "4min"


def _add_options(parser: argparse.ArgumentParser) -> None:
    for option, value, meaning in (
        ("--runtime", "NAME", f"may be repeated (default: {USUAL_RUNTIME}, or a case's first)"),
        ("--metric", "NAME=PATTERN", "a number to read from the output, as the pattern's group"),
        ("--set", "KEY=VALUE", "a key of the case, such as threads=4 or margin=5%%"),
        ("--program", "KEY=VALUE", "a key of its entry in `programs`, such as module=gromacs"),
    ):
        parser.add_argument(option, action="append", default=[], metavar=value, help=meaning)
    for option, value, meaning in (
        ("--image", "FILE", "compare this image with your shell's command, and find what slows it"),
        ("--time-limit", "TIME", f"for each runtime (default: {USUAL_TIME_LIMIT})"),
        ("--blocks", "N", "measure so many blocks, in place of stopping at a verdict"),
        ("--tsv", "FILE", "write every metric's row, with the columns of overhead.tsv"),
        ("--study", "STUDY", "the study that holds CASE (default: as in config.yaml)"),
        ("--scale", "SCALE", "full or smoke, for CASE"),
        ("--site", "LABEL", "the site's label (default: local, or cluster under Slurm)"),
    ):
        parser.add_argument(option, metavar=value, help=meaning)
    parser.add_argument("--once", action="store_true", help="one round, showing each side's output")
    parser.add_argument(
        "--config", nargs="+", default=[], metavar="KEY=VALUE", help="site_file=FILE, as a rule"
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _add_options(parser)
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar="CASE | -- COMMAND")


def run(args: argparse.Namespace) -> int:
    # Options may also follow the name of a case.
    end = args.words.index("--") if "--" in args.words else len(args.words)
    args.command, parser = args.words[end + 1 :], argparse.ArgumentParser(prog="tare try")
    _add_options(parser)
    parser.add_argument("case", nargs="*")
    parser.parse_args(args.words[:end], args)
    if bool(args.command) == bool(args.case):
        raise TareError(
            "give either a case or a command.", "write `tare try CASE` or `tare try -- COMMAND`."
        )
    from tare.cli._try.request import read_request
    from tare.cli._try.trying import carry_out

    return carry_out(read_request(args, USUAL_RUNTIME, USUAL_TIME_LIMIT))
