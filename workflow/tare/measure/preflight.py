"""Tries a runtime for real: stages a small image, witnesses it, and runs a program in it."""

from typing import Any

from tare import machine
from tare.base.clock import utc
from tare.base.errors import TareError
from tare.benchmarks.contract import Workload
from tare.measure.driver import Driver
from tare.study.case import Case
from tare.study.plan import Comparison
from tare.study.site import RuntimeChoice, Site
from tare.study.trial import TRIAL_BENCHMARK, trial_image, trial_settings


def _try(site: Site, runtime: RuntimeChoice) -> None:
    case = Case(TRIAL_BENCHMARK, Workload({}), name="the preflight")
    driver = Driver(Comparison(site, case, runtime, trial_image(site), 1), {})
    with driver.held():
        driver.set_up()
        driver.witness()
        driver.sides.read(driver.sides.run("runtime", driver.sides.command, "timed"))


def try_runtime(site: Site, runtime: RuntimeChoice, known: TareError | None) -> dict[str, Any]:
    """Whether it works here. `known` is what went wrong in installing it or converting for it."""
    result = {"works": False, "version": "", "cause": "", "remedy": ""}
    try:
        result["version"] = runtime.on(site).version()
        if known is None:
            _try(site, runtime)
    except TareError as error:
        known = known or error
    except OSError as error:
        known = TareError(f"{error}.", "check the space and permissions of `stage`.")
    if known:
        # A trial leaves no evidence, so the general advice to try its command by hand is no use.
        remedy = known.remedy
        if remedy.startswith("try"):
            remedy = runtime.on(site).remedy(known.cause) or "mend what the message names."
        result.update(cause=known.cause, remedy=remedy)
    return {
        **result,
        "works": known is None,
        "host": machine.node_name(),
        "privilege": machine.privilege(),
        "tried": utc(),
        "settings": trial_settings(site, runtime),
    }
