"""One more run of each side, outside the timing, that splits its time into compute and MPI."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from tare.base.errors import TareError
from tare.measure.command_line import SIDES, Side
from tare.measure.sides import Sides
from tare.measure.timing import RunTimedOut

_TOTAL = "total"


def mean_seconds(reports: Sequence[str], ranks: int) -> dict[str, float]:
    """A rank's mean time in each of MPI's calls, and in all as `total`."""
    whole = [text for text in reports if re.search(rf"^{_TOTAL} \d+e-9\n\Z", text, re.M)]
    if len(whole) != ranks:
        raise TareError(
            f"{len(whole)} of {ranks} ranks left a profile.",
            "link MPI dynamically, and call it from C, mpif.h or `use mpi`.",
        )
    means: dict[str, float] = defaultdict(float)
    for name, seconds in re.findall(r"^(\w+) (\d+e-9)$", "".join(whole), re.M):
        means[name] += float(seconds) / ranks
    return dict(means)


def _profile(sides: Sides, side: Side) -> dict[str, float]:
    command = sides.case.benchmark.command(sides.workload, sides.setting)
    preloaded = (
        str(sides.image.prefix / "bin/tare-profile"),
        command.environment.get("LD_PRELOAD"),
    )
    environment = {**command.environment, "LD_PRELOAD": ":".join(filter(None, preloaded))}
    asking = replace(command, environment=environment, outputs=["tare-profile.*"])
    reports = sides.run(side, asking, "profile")["files"].values()
    return mean_seconds(list(reports), sides.workload.ranks)


def add_profiles(sides: Sides) -> None:
    """After the timed rounds: each side's first timed run gets `profile` or `profile_error`."""
    count, timed = len(sides.runs), [run for run in sides.runs if run["role"] == "timed"]
    try:
        added: dict[Side, dict[str, object]] = {
            side: {"profile": _profile(sides, side)} for side in SIDES
        }
    except RunTimedOut:
        raise
    except TareError as error:
        # The timed rounds are good without it.
        sides.flags.add("no-profile")
        added = {side: {"profile_error": str(error)} for side in SIDES}
    del sides.runs[count:]
    for side in SIDES:
        next(run for run in timed if run["side"] == side).update(added[side])
