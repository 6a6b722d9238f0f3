"""The jobs that build. They run where Snakemake does."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tare.base.errors import USER_ERRORS, TareError, as_tare_error, print_error
from tare.base.files import replace_text
from tare.base.subprocesses import load_modules
from tare.images import conda
from tare.images.fetching import fetch_all
from tare.images.oci import build_oci_image
from tare.images.root_filesystem import build_root_filesystem
from tare.run import building, builds
from tare.run.folder import Call, read_json, write_error
from tare.study import inputs
from tare.study.trial import trial_image


@contextmanager
def _costing_only_itself(
    call: Call, what: str, outputs: Sequence[Path], is_folder: bool = False
) -> Iterator[None]:
    for output in outputs:
        builds.unmark(output)
    try:
        yield
    except USER_ERRORS as problem:
        error = as_tare_error(problem)
        if not isinstance(error, _Inherited):
            error = TareError(f"{what} could not be made: {error.cause}", error.remedy)
        print_error(error)
        for output in outputs:
            builds.mark_failed(call, output, error, is_folder)


class _Inherited(TareError):
    """The failure of an earlier step, which keeps its words."""


def _need(*files: Path) -> None:
    if error := builds.build_failure(files):
        raise _Inherited(error.cause, error.remedy)


def install_tool(call: Call, name: str) -> None:
    with _costing_only_itself(call, f"the tool {name}", [builds.tool_file(name)]):
        conda.install_tool(name)


def fetch(call: Call) -> None:
    fetch_all(image.recipe for image in builds.images_of(call.plan).values())


def payload(call: Call, key: str) -> None:
    image = builds.images_of(call.plan)[key]
    with _costing_only_itself(call, f"the payload {image.recipe.name}", [image.root_filesystem]):
        _need(*builds.tool_files())
        build_root_filesystem(image, call.plan.site.modules)


def oci_image(call: Call, key: str) -> None:
    image = builds.images_of(call.plan)[key]
    outputs = [image.oci_archive, image.description]
    with _costing_only_itself(call, f"the image {image.recipe.name}", outputs):
        _need(image.root_filesystem)
        build_oci_image(image)


def convert(call: Call, output: str) -> None:
    """With the first of the study's runtimes that can."""
    site, file = call.plan.site, Path(output)
    image = builds.images_of(call.plan)[file.parent.name]
    failures = read_json(call.prepared).get("runtimes", {})
    able = [r for r in call.plan.runtimes.values() if r.kind.converted_file == file.name]
    with _costing_only_itself(call, f"{file.name} of {image.recipe.name}", [file]):
        _need(*builds.image_files(image))
        if not able:
            raise TareError("no runtime of the study uses it.", "add one to `runtimes`.")
        choice = min(able, key=lambda runtime: bool(failures.get(runtime.name, True)))
        if failure := failures.get(choice.name):
            raise TareError(*failure)
        load_modules(site.modules)
        (runtime := choice.on(site)).install()
        building.convert(runtime, image)


def prepare_input(call: Call, output: str) -> None:
    comparison = builds.comparison_with_input(call.plan, Path(output).name)
    what = f"the input of {comparison.case.name}"
    with _costing_only_itself(call, what, [Path(output)], is_folder=True):
        _need(comparison.image.root_filesystem)
        inputs.prepare_input(comparison.case, comparison.image)


def prepare_runtimes(call: Call) -> None:
    site = call.plan.site
    try:
        _need(*builds.image_files(trial_image(site)))
    except TareError as error:
        write_error(call.prepared, error)
        return
    # The login node may lack the compute nodes' modules. If it matters, the runtime says so.
    try:
        load_modules(site.modules)
    except TareError as error:
        print_error(error)
    chosen = sorted({each.runtime for each in call.wanted}, key=lambda runtime: runtime.name)
    replace_text(call.prepared, json.dumps({"runtimes": building.prepare_runtimes(site, chosen)}))


def install_runtimes(call: Call) -> None:
    load_modules(call.plan.site.modules)
    for runtime in call.plan.runtimes.values():
        runtime.on(call.plan.site).install()
