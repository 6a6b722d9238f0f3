"""What the rules run: `python -m tare.flow.jobs JOB ARGUMENT...`.

Each job imports only what it needs, which keeps the block driver small.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

from tare.errors import USER_ERRORS, print_error
from tare.files import replace_text
from tare.flow import measuring
from tare.flow.call import Call
from tare.flow.queueing import Queue
from tare.measure.processes import Interrupted, stop_on_signals
from tare.store.progress import Progress
from tare.subprocesses import load_modules

_JOBS: dict[str, Callable[..., None]] = {}


def _job(function: Callable[..., None]) -> Callable[..., None]:
    _JOBS[function.__name__] = function
    return function


@_job
def install_tool(call: Call, environment: str) -> None:
    from tare.images import conda

    conda.install_tool(environment)


@_job
def fetch(call: Call) -> None:
    from tare.images.fetching import fetch_all

    fetch_all(image.recipe for image in Queue(call).images.values())


@_job
def payload(call: Call, image: str) -> None:
    from tare.images.root_filesystem import build_root_filesystem

    build_root_filesystem(Queue(call).image(image), call.plan.site.modules)


@_job
def oci_image(call: Call, image: str) -> None:
    from tare.images.oci import build_oci_image

    build_oci_image(Queue(call).image(image))


@_job
def convert_image(call: Call, image: str, file: str) -> None:
    from tare.flow.building import convert

    site, progress = call.plan.site, Progress(call.plan)
    load_modules(site.modules)
    able = (r for r in call.plan.runtimes.values() if r.kind.converted_file == file)
    runtime = min(able, key=lambda runtime: runtime.name in progress.broken)
    convert(runtime.on(site), Queue(call).image(image))


@_job
def prepare_input(call: Call, name: str) -> None:
    from tare.study import inputs

    comparison = Queue(call).case_with_input(name)
    inputs.prepare_input(comparison.case, comparison.image)


@_job
def prepare_runtimes(call: Call, *runtimes: str) -> None:
    from tare.flow import building

    load_modules(call.plan.site.modules)
    chosen = [call.plan.runtimes[name] for name in runtimes]
    replace_text(call.prepared, json.dumps(building.prepare_runtimes(call.plan.site, chosen)))


@_job
def install_runtimes(call: Call) -> None:
    load_modules(call.plan.site.modules)
    for runtime in call.plan.runtimes.values():
        runtime.on(call.plan.site).install()


@_job
def preflight(call: Call) -> None:
    measuring.preflight(call)


@_job
def measure(call: Call, case: str, runtime: str, number: str) -> None:
    measuring.measure(call, call.plan.block(case, runtime, number))


@_job
def clear_staged(call: Call) -> None:
    measuring.clear_staged(call.plan)


@_job
def measurements(call: Call, *outputs: str) -> None:
    from tare.flow.tabulating import tabulate

    tabulate(Progress(call.plan), *map(Path, outputs))


def main(job: str, *arguments: str) -> int:
    stop_on_signals()
    try:
        _JOBS[job](Call.of_this_job(), *arguments)
    except USER_ERRORS as error:
        print_error(error)
        return 1
    except Interrupted as stop:
        return 128 + stop.signal_number
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
