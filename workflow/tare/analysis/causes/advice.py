"""The line with which a user makes an arm's changes in a container of their own."""

import shlex

from tare.benchmarks.contract import Setting
from tare.machine import NodeSize
from tare.study.plan import Comparison


def line_to_paste(arm: Comparison) -> str:
    """Empty unless it is the user's own image and command, under a runtime whose use we know."""
    case, change, runtime = arm.case, arm.change, arm.runtime.on(arm.site)
    if not (case.supply and case.supply.as_is and case.benchmark_name == "command"):
        return ""
    binds = [word for at, to in change.mounts for word in (runtime.bind_option, f"{at}:{to}")]
    if not (commands := runtime.users_command(case.supply.image, binds)):
        return ""
    command = case.benchmark.command(case.workload, Setting(arm.image.prefix, NodeSize()))
    variables = {**command.environment, **change.variables}
    # Inside the container, since the image's own values would win over those from outside.
    words = [word for name, value in variables.items() if not value for word in ("-u", name)]
    words += [f"{name}={value}" for name, value in variables.items() if value]
    commands[-1] += ["env", *words] if words else []
    commands[-1] += ["taskset", "-c", ",".join(map(str, change.cpus))] if change.cpus else []
    commands[-1] += command.argv
    return " && ".join(map(shlex.join, commands))
