"""The inputs of the rules that build. What is built and current needs nothing.

The user's files are never among them: their times say nothing, and their names may hold braces.
"""

from functools import cache
from pathlib import Path

from tare import layout
from tare.images import sources
from tare.run import builds
from tare.run.folder import Call
from tare.study.inputs import is_input_stale
from tare.study.plan import Comparison
from tare.study.trial import trial_image


class BuildInputs:
    """A job with the frozen plan as an input runs, since that is new in every call."""

    def __init__(self, call: Call) -> None:
        self.call, self.plan = call, call.plan
        self.images, self.trial = builds.images_of(self.plan), trial_image(self.plan.site)
        # As it was when the call began, since Snakemake asks again after a checkpoint.
        self._is_built, self._exists = cache(builds.is_built), cache(Path.exists)
        self._is_stale, self._is_outdated = cache(sources.is_stale), cache(builds.is_outdated)
        self.of, self.input = cache(self._of), cache(self._input)

    def tool(self, name: str) -> list[Path]:
        return [] if self._is_built(builds.tool_file(name)) else [self.call.frozen_plan]

    def payload(self, key: str) -> list[Path]:
        image = self.images[key]
        is_current = self._is_built(image.root_filesystem) and not self._is_stale(image)
        return [] if is_current else [self.call.frozen_plan, *builds.tool_files()]

    def retry(self, output: Path) -> list[Path]:
        """A call that was killed leaves the empty outputs of its failed builds behind."""
        return (
            [self.call.frozen_plan] if self._exists(output) and not self._is_built(output) else []
        )

    def conversion(self, key: str, name: str) -> list[Path]:
        image = self.images[key]
        if not (self._is_stale(image) or self._is_outdated(image, image.file(name))):
            return []
        # The preflight uses this image, and Snakemake deletes an output before it makes it.
        return [self.call.preflight if image == self.trial else self.call.prepared]

    def _input(self, name: str) -> list[Path]:
        comparison = builds.comparison_with_input(self.plan, name)
        case, image = comparison.case, comparison.image
        is_built = self._is_built(layout.INPUTS / name)
        is_current = is_built and not is_input_stale(case, image, self._is_stale(image))
        return [] if is_current else [self.call.frozen_plan, image.root_filesystem]

    def _of(self, comparison: Comparison) -> list[Path]:
        """The preflight converts its own image where that is missing, so no rule need do it too."""
        files, name = builds.files_for(comparison), comparison.runtime.kind.converted_file
        if name and comparison.image == self.trial:
            converted = comparison.image.file(name)
            return [file for file in files if file != converted or self._exists(file)]
        return files
