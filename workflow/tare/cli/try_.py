"""Run one round of your command, or of a case, now, and show what each side did.

It runs on this machine, or on the nodes of the Slurm job that you are in, and stores no record.
Files that the command's arguments name are copied into the run's working folder. The exit status
is 1 if a study would have failed the block.

example: tare try --runtime apptainer -- ./my_app input
example: tare try --metric 'rate=Rate: (\\S+)' --set nodes=2 --program module=solver -- solver
example: tare try --study demo stream
"""

import argparse
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tare.cli._study import add_study_arguments, overrides_from
from tare.errors import TareError, nearest_choice

if TYPE_CHECKING:
    from tare.study.plan import Comparison

_USUAL_RUNTIME = "apptainer"


def _add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runtime", help=f"default: {_USUAL_RUNTIME}, or a case's first")
    for option, value, meaning in (
        ("--metric", "NAME=PATTERN", "a number to read from the output, as the pattern's group"),
        ("--set", "KEY=VALUE", "a key of the case, such as threads=4 or nodes=2"),
        ("--program", "KEY=VALUE", "a key of its entry in `programs`, such as module=gromacs"),
    ):
        parser.add_argument(option, action="append", default=[], metavar=value, help=meaning)
    add_study_arguments(parser)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _add_options(parser)
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar="CASE | -- COMMAND")


def _pairs(option: str, given: Sequence[str]) -> dict[str, str]:
    if bad := [entry for entry in given if "=" not in entry]:
        raise TareError(f"{option}: '{bad[0]}' has no value.", "join name and value with =.")
    return dict(entry.split("=", 1) for entry in given)


def _yaml_values(option: str, given: Sequence[str]) -> dict[str, Any]:
    import yaml

    try:
        return {k: yaml.load(v, yaml.BaseLoader) for k, v in _pairs(option, given).items()}
    except yaml.YAMLError:
        raise TareError(f"{option}: a value is not valid YAML.", "close its brackets.") from None


def _of_command(
    words: Sequence[str], args: argparse.Namespace, overrides: Mapping[str, str]
) -> tuple["Comparison", dict[str, Any]]:
    from tare.cli._try.command_study import command_study
    from tare.study.document import Document
    from tare.study.load import load_plan

    keys = _yaml_values("--set", args.set)
    if metrics := _pairs("--metric", args.metric):
        keys["metrics"] = [{"name": name, "pattern": found} for name, found in metrics.items()]
    supply = _yaml_values("--program", args.program)
    study = command_study(words, args.runtime or _USUAL_RUNTIME, keys, supply)
    return load_plan(overrides, Document("tare try", study)).comparisons[0], study


def _of_case(
    name: str, args: argparse.Namespace, overrides: Mapping[str, str]
) -> tuple["Comparison", dict[str, Any]]:
    from tare.cli._try.case_study import case_study
    from tare.study.document import Document
    from tare.study.load import load_plan
    from tare.study.settings import load_settings, load_site

    if args.metric or args.program:
        raise TareError("--metric and --program are for a command.", "edit the case in its study.")
    plan = load_plan(overrides)
    names = {c.case.name: c.case.name for c in plan.comparisons}
    exact = {**{c.case.slug: c.case.name for c in plan.comparisons}, **names}
    begun = [known for known in names if known.lower().startswith(name.lower())]
    if name in plan.unsupplied:
        raise TareError(plan.unsupplied[name])
    if name not in exact and len(begun) != 1:
        raise TareError(
            f"'{name}' names {len(begun) or 'no'} cases of the study {plan.study}.",
            f"{nearest_choice(name, begun or names)} Put -- before a command of your own.",
        )
    chosen = next(c for c in plan.comparisons if c.case.name == (exact.get(name) or begun[0]))
    runtime = args.runtime or chosen.runtime.name
    _, of_the_site = load_site(load_settings(overrides))
    variant = None if runtime in of_the_site else plan.runtimes.get(runtime)
    study = case_study(chosen.case, runtime, variant, _yaml_values("--set", args.set))
    full_size = {**overrides, "scale": "full"}
    return load_plan(full_size, Document("tare try", study)).comparisons[0], study


def run(args: argparse.Namespace) -> int:
    import os

    from tare.cli._try.building import built_for_one_round
    from tare.cli._try.printing import print_round
    from tare.measure.one_round import run_round
    from tare.measure.processes import stop_on_signals

    # Options may also follow the name of a case.
    end = args.words.index("--") if "--" in args.words else len(args.words)
    command, parser = args.words[end + 1 :], argparse.ArgumentParser(prog="tare try")
    _add_options(parser)
    parser.add_argument("case", nargs="*")
    parser.parse_args(args.words[:end], args)
    if bool(command) == bool(args.case):
        raise TareError(
            "give either a case or a command.", "write `tare try CASE` or `tare try -- COMMAND`."
        )
    scheduler = "slurm" if "SLURM_JOB_ID" in os.environ else "local"
    overrides = {**overrides_from(args), "scheduler": scheduler}
    if command:
        comparison, study = _of_command(command, args, overrides)
    else:
        comparison, study = _of_case(" ".join(args.case), args, overrides)
    stop_on_signals()
    with built_for_one_round(comparison):
        result = run_round(comparison)
    print_round(comparison, result, study)
    return 1 if result.problems else 0
