"""What the arguments of `tare try` ask for. An option that would have no effect is refused."""

import argparse
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from tare.base.errors import TareError, nearest_choice
from tare.cli._try.cache import is_in_project, with_own_image
from tare.cli._try.case_study import case_study
from tare.cli._try.command_study import command_study, with_full_paths
from tare.study.arms import is_arm
from tare.study.document import Document, normal_key
from tare.study.load import load_plan
from tare.study.plan import Comparison
from tare.study.settings import load_settings, load_site
from tare.units import parse_duration

_SETTINGS = ("study", "scale", "site")
# Keys of a case that only a study heeds, with the option that takes the place of each.
_STUDY_KEYS = {"blocks": "--blocks", "runtimes": "--runtime"}
_STUDY_KEYS |= dict.fromkeys(("weight", "smoke", "profile"), "")


@dataclass(frozen=True)
class Request:
    comparisons: Sequence[Comparison]
    # The study that it stands for.
    study: Mapping[str, Any]
    is_once: bool
    seconds: float = math.inf
    # 0 where it stops at a verdict.
    blocks: int = 0
    tsv: Path | None = None


def _pairs(option: str, given: Sequence[str]) -> dict[str, str]:
    if bad := [entry for entry in given if "=" not in entry]:
        raise TareError(f"{option}: '{bad[0]}' has no value.", "join name and value with =.")
    return dict(entry.split("=", 1) for entry in given)


def _yaml_values(option: str, given: Sequence[str]) -> dict[str, Any]:
    try:
        return {k: yaml.load(v, yaml.BaseLoader) for k, v in _pairs(option, given).items()}
    except yaml.YAMLError:
        raise TareError(f"{option}: a value is not valid YAML.", "close its brackets.") from None


def _refuse(args: argparse.Namespace, names: Sequence[str], why: str, remedy: str) -> None:
    if given := next((name for name in names if getattr(args, name) not in (None, [])), None):
        raise TareError(f"--{given.replace('_', '-')} {why}.", remedy)


def _settings(args: argparse.Namespace) -> dict[str, str]:
    for key, value in (settings := _pairs("--config", args.config)).items():
        if key in _SETTINGS:
            setattr(args, key, value)
        elif key != "site_file":
            raise TareError(f"--config {key} has no effect on a try.", "leave it out.")
    settings |= {key: getattr(args, key) for key in _SETTINGS if getattr(args, key)}
    return {**settings, "scheduler": "slurm" if "SLURM_JOB_ID" in os.environ else "local"}


def _case_keys(args: argparse.Namespace) -> dict[str, Any]:
    keys = _yaml_values("--set", args.set)
    if key := next((key for key in map(normal_key, keys) if key in _STUDY_KEYS), None):
        instead = f"use {_STUDY_KEYS[key]}." if _STUDY_KEYS[key] else "put it in a study."
        raise TareError(f"--set {key} has no effect on a try.", instead)
    return keys


def _of_command(args: argparse.Namespace, runtimes: Sequence[str]) -> dict[str, Any]:
    _refuse(args, ("study", "scale"), "is for a case of a study", "leave it out.")
    keys, supply = _case_keys(args), _yaml_values("--program", args.program)
    if metrics := _pairs("--metric", args.metric):
        keys["metrics"] = [{"name": name, "pattern": found} for name, found in metrics.items()]
    if args.once and "explain" in keys:
        raise TareError("--set explain has no effect on one round.", "leave it or --once out.")
    if args.image:
        supply = {"image": args.image, "as_is": True, **supply}
        keys = {"launch": "site", **({} if args.once else {"explain": True}), **keys}
    study = command_study(args.command, runtimes, keys, supply)
    return study if is_in_project() else with_full_paths(study)


def _of_case(args: argparse.Namespace, settings: Mapping[str, str]) -> dict[str, Any]:
    _refuse(args, ("metric", "program", "image"), "is for a command", "edit the case in its study.")
    plan, name = load_plan(settings), " ".join(args.case)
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
    runtimes = args.runtime or [chosen.runtime.name]
    _, of_the_site = load_site(load_settings(settings))
    variants = [each for n, each in plan.runtimes.items() if n in runtimes and n not in of_the_site]
    return case_study(chosen.case, runtimes, variants, _case_keys(args))


def _seconds(text: str) -> float:
    try:
        return parse_duration(text)
    except (TareError, ValueError) as error:
        cause = error.cause if isinstance(error, TareError) else f"{error}."
        raise TareError(f"--time-limit: {cause}", "write it as 90s or 10min.") from None


def _tsv(name: str | None) -> Path | None:
    file = Path(name).absolute() if name else None
    if file and (file.is_dir() or not os.access(file.parent, os.W_OK)):
        raise TareError(f"--tsv: {name} cannot be written.", "name a file in a folder of yours.")
    return file


def read_request(args: argparse.Namespace, usual_runtime: str, usual_limit: str) -> Request:
    settings, is_once = _settings(args), args.once or bool(args.case)
    if is_once:
        remedy = "leave it out, or measure with `tare try -- COMMAND`."
        _refuse(args, ("blocks", "time_limit", "tsv"), "has no effect on one round", remedy)
    if args.blocks and not (args.blocks.isdecimal() and int(args.blocks)):
        raise TareError(f"--blocks: '{args.blocks}' is no number above zero.", "correct it.")
    if args.case:
        study = _of_case(args, settings)
    else:
        is_folder = args.image and os.path.isdir(args.image)
        study = _of_command(args, args.runtime or [usual_runtime + "-sandbox" * bool(is_folder)])
    document = Document("tare try", {**study, "blocks": 1})
    planned = load_plan({**settings, "scale": "full"}, document).comparisons
    comparisons = [each for each in planned if not is_arm(each)]
    if len({each.case for each in comparisons}) > 1:
        raise TareError("--set: a list of values is a sweep, which needs a study.", "give one.")
    limit = args.time_limit or (None if args.blocks else usual_limit)
    return Request(
        comparisons if args.case else [with_own_image(each) for each in comparisons],
        study,
        is_once,
        seconds=_seconds(limit) if limit else math.inf,
        blocks=int(args.blocks or 0),
        tsv=_tsv(args.tsv),
    )
