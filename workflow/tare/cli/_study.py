"""The options by which a subcommand picks the same plan as a call of snakemake."""

import argparse
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from tare.base.errors import TareError

if TYPE_CHECKING:
    from tare.study.plan import Plan

_KEYS = ("study", "site", "scale", "blocks")


def add_study_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--study", help="config/studies/STUDY.yaml (default: as in config.yaml)")
    parser.add_argument("--site", help="the site's label (default: local, or cluster under Slurm)")
    parser.add_argument("--scale", help="full or smoke")
    parser.add_argument("--blocks", metavar="N", help="blocks for every case and runtime")
    parser.add_argument("--profile", choices=["slurm"], help="plan for Slurm, as snakemake does")
    parser.add_argument(
        "--config", nargs="+", default=[], metavar="KEY=VALUE", help="as for snakemake"
    )


def overrides_from(args: argparse.Namespace) -> dict[str, str]:
    if bad := [setting for setting in args.config if "=" not in setting]:
        raise TareError(f"--config: '{bad[0]}' has no value.", "write KEY=VALUE.")
    overrides = dict(setting.split("=", 1) for setting in args.config)
    overrides |= {key: getattr(args, key) for key in _KEYS if getattr(args, key) is not None}
    return {**overrides, "scheduler": "slurm"} if args.profile else overrides


def plan_from(args: argparse.Namespace) -> "Plan":
    from tare import layout
    from tare.study.load import load_plan
    from tare.study.settings import load_settings

    overrides = overrides_from(args)
    label = load_settings(overrides)["site"]
    only_cluster_exists = (layout.SITES / "cluster").exists() and not (
        layout.SITES / label
    ).exists()
    if label == "local" and "site" not in overrides and only_cluster_exists:
        overrides.setdefault("scheduler", "slurm")
    return load_plan(overrides)


def print_columns(header: Sequence[str], rows: Iterable[Sequence[object]], text: int = 2) -> None:
    """The first `text` columns are set left, and the others right."""
    table = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(len(row[index]) for row in table) for index in range(len(header))]
    for row in table:
        cells = (
            cell.ljust(width) if index < text else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        print("  ".join(cells).rstrip())
