"""What a plan builds, and the marks of builds that failed.

A batch needs the images of many cases, and Snakemake holds a job back if one input fails. So a
failed build leaves an empty output with its cause beside it, and only its own cases are skipped.
"""

from collections.abc import Iterable
from itertools import pairwise, product
from pathlib import Path

from tare.call.folder import Call, read_error, write_error
from tare.errors import TareError
from tare.files import replace_text
from tare.ids import spec_id
from tare.images.recipe import Image, tool_prefix
from tare.study.plan import Comparison, Plan
from tare.study.trial import trial_image
from tare.subprocesses import remove_tree

_BUILD_TOOLS = ("compiler", "skopeo")


def tool_file(name: str) -> Path:
    return tool_prefix(name) / ".installed"


def tool_files() -> list[Path]:
    return [tool_file(name) for name in _BUILD_TOOLS]


def image_files(image: Image) -> list[Path]:
    return [image.root_filesystem, image.oci_archive, image.description]


def files_for(comparison: Comparison) -> list[Path]:
    image, converted = comparison.image, comparison.runtime.kind.converted_file
    own = [image.file(converted) if converted else None, comparison.case.input_folder]
    return [*image_files(image), *filter(None, own)]


def images_of(plan: Plan) -> dict[str, Image]:
    images = [trial_image(plan.site), *(comparison.image for comparison in plan.comparisons)]
    return {image.key: image for image in dict.fromkeys(images)}


def comparison_with_input(plan: Plan, name: str) -> Comparison:
    return next(c for c in plan.comparisons if (f := c.case.input_folder) and f.name == name)


def _mark(output: Path) -> Path:
    return output.with_name(f"{output.name}.failed")


def is_built(output: Path) -> bool:
    return output.exists() and not _mark(output).exists()


def is_outdated(image: Image, converted: Path) -> bool:
    """Whether it is older than a step before it, as after `cp -r`, so that it is made anew."""
    packed = [image.oci_archive, image.description]
    steps = [[image.root_filesystem], packed, [converted]]
    if not all(file.exists() for step in steps for file in step):
        return True
    pairs = (pair for earlier, later in pairwise(steps) for pair in product(earlier, later))
    return any(source.stat().st_mtime > made.stat().st_mtime for source, made in pairs)


def build_failure(outputs: Iterable[Path]) -> TareError | None:
    return next(filter(None, (read_error(_mark(output)) for output in outputs)), None)


def mark_failed(call: Call, output: Path, error: TareError, is_folder: bool = False) -> None:
    write_error(_mark(output), error)
    replace_text(call.failed_builds / spec_id({"output": str(output)}), str(output))
    remove_tree(output)
    if is_folder:
        output.mkdir()
    else:
        output.touch()


def unmark(output: Path) -> None:
    _mark(output).unlink(missing_ok=True)


def failed_outputs(call: Call) -> list[Path]:
    return sorted(Path(note.read_text()) for note in call.failed_builds.glob("[!.]*"))


def remove_placeholders(call: Call) -> None:
    for output in failed_outputs(call):
        if _mark(output).exists():
            remove_tree(output)
            unmark(output)
