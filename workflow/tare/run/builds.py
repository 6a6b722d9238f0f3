"""What a plan builds, and the marks of builds that failed.

A batch needs the images of many cases, and Snakemake holds a job back if one input fails. So a
failed build leaves an empty output with its cause beside it, and only its own cases are skipped.
"""

from collections.abc import Iterable
from pathlib import Path

from tare.base.errors import TareError
from tare.base.files import replace_text
from tare.base.ids import spec_id
from tare.base.subprocesses import remove_tree
from tare.images.recipe import Image, tool_prefix
from tare.run.folder import Call, read_error, write_error
from tare.study.plan import Comparison, Plan
from tare.study.trial import trial_image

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


def failure_mark(output: Path) -> Path:
    """A rule that fails leaves an empty output, and its cause here."""
    return output.with_name(f"{output.name}.failed")


def is_built(output: Path) -> bool:
    return output.exists() and not failure_mark(output).exists()


def is_due(output: Path, *sources: Path) -> bool:
    """Also if it is older than a step before it, as after `cp -r`."""
    if not all(map(is_built, (output, *sources))):
        return True
    return any(source.stat().st_mtime > output.stat().st_mtime for source in sources)


def is_outdated(image: Image, converted: Path) -> bool:
    packed = (image.oci_archive, image.description)
    return is_due(converted, *packed) or any(is_due(f, image.root_filesystem) for f in packed)


def build_failure(outputs: Iterable[Path]) -> TareError | None:
    return next(filter(None, (read_error(failure_mark(output)) for output in outputs)), None)


def mark_failed(call: Call, output: Path, error: TareError, is_folder: bool = False) -> None:
    write_error(failure_mark(output), error)
    replace_text(call.failed_builds / spec_id({"output": str(output)}), str(output))
    remove_tree(output)
    if is_folder:
        output.mkdir()
    else:
        output.touch()


def unmark(output: Path) -> None:
    failure_mark(output).unlink(missing_ok=True)


def failed_outputs(call: Call) -> list[Path]:
    return sorted(Path(note.read_text()) for note in call.failed_builds.glob("[!.]*"))


def remove_placeholders(call: Call) -> None:
    for output in failed_outputs(call):
        if failure_mark(output).exists():
            remove_tree(output)
            unmark(output)
