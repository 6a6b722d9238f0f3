"""What the preflight tries a runtime with."""

from typing import Any

from tare import machine
from tare.benchmarks.catalog import benchmark_named
from tare.images.recipe import Image
from tare.study.site import RuntimeChoice, Site

TRIAL_BENCHMARK = "startup"


def trial_image(site: Site) -> Image:
    return Image(benchmark_named(TRIAL_BENCHMARK).recipe, site.anchor_folder)


def trial_settings(site: Site, runtime: RuntimeChoice) -> list[Any]:
    """A stored result holds only as long as these do."""
    settings: list[Any] = [site.stage, site.anchor, site.partition, site.constraint, runtime.binary]
    settings += [runtime.spec, list(site.modules), machine.privilege()]
    # Only where set, so that results stored without them still hold.
    optional = {"binds": list(site.binds), "image_store": site.image_store}
    return [*settings, *([name, value] for name, value in optional.items() if value)]
