"""What is to come, as the first job and `tare plan` say it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tare.analysis.budget.costs import cost_of
from tare.base.looks import LOOKS
from tare.images.recipe import Image, environment_file
from tare.records.progress import ComparisonProgress, Progress
from tare.run.builds import is_built, tool_files
from tare.run.spending import spending
from tare.study.arms import DIAGNOSED
from tare.study.batches import Batch, pack
from tare.study.plan import Plan
from tare.study.site import expanded
from tare.study.trial import trial_image
from tare.units import MIB, format_duration, format_size

# Fitted to the bundled images; see docs/performance.md.
_SECONDS_PER_PACKAGE, _BYTES_PER_PACKAGE = 0.5, 12 * MIB
_SECONDS_FOR_TOOLS, _BYTES_FOR_TOOLS = 20, 1200 * MIB


def _hours(seconds: float) -> str:
    return f"{seconds / 3600:.2g}" if seconds < 36_000 else f"{seconds / 3600:.0f}"


def _amount(jobs: int, blocks: int, node_seconds: float) -> str:
    return f"{jobs} jobs, {blocks} blocks, about {_hours(node_seconds)} node-hours"


def _packages(image: Image) -> int:
    lines = environment_file(image.recipe.environment).read_text().splitlines()
    return sum(bool(line.partition("#")[0].strip()) for line in lines)


def _build_lines(plan: Plan, batches: Sequence[Batch]) -> Iterator[str]:
    images = {block.comparison.image for batch in batches for block in batch.blocks}
    images |= {trial_image(plan.site)} if images else set()
    if new := [image for image in images if not is_built(image.description)]:
        packages = sum(map(_packages, new))
        needs_tools = not all(map(is_built, tool_files()))
        seconds = packages * _SECONDS_PER_PACKAGE + needs_tools * _SECONDS_FOR_TOOLS
        size = packages * _BYTES_PER_PACKAGE + needs_tools * _BYTES_FOR_TOOLS
        yield (
            f"To build: {len(new)} images, roughly {format_duration(round(seconds))} and "
            f"{format_size(size)} under resources/, plus the time for downloads."
        )


def _measuring_lines(
    progress: Progress, pending: Sequence[ComparisonProgress], batches: Sequence[Batch]
) -> Iterator[str]:
    plan, node = progress.plan, progress.site_state.node_size()
    costs = {each.comparison.id: cost_of(each, node).per_block for each in pending}
    blocks = [block for batch in batches for block in batch.blocks]
    jobs, least = len(batches), sum(costs[block.comparison.id] for block in blocks)
    auto = [each.comparison for each in pending if each.comparison.is_auto]
    yield f"To measure{', at least' if auto else ''}: {_amount(jobs, len(blocks), least)}."
    if auto:
        more = [b for c in auto for b in replace(c, n_blocks=LOOKS[-1]).blocks[c.n_blocks :]]
        most = least + sum(costs[block.comparison.id] for block in more)
        jobs += len(pack(more, plan.site, node))
        yield f"At most, if nothing is decided early: {_amount(jobs, len(blocks + more), most)}."
    if any(DIAGNOSED in each.comparison.design for each in pending):
        yield "An arm named +change-N is measured only if the first block finds a change for it."
    if plan.budget:
        left = max(0, plan.budget - spending(progress)[0])
        yield f"The budget stops the call at {_hours(left)} more node-hours." + (
            " That may not be enough for the first blocks." if least > left else ""
        )
    for path in dict.fromkeys(path for each in pending for path in each.comparison.case.inputs):
        if not expanded(path).exists():
            yield f"The input {path} is missing, so its cases will fail."
    if blocks:
        yield "One short job tries the runtimes first."


def forecast(
    progress: Progress, pending: Sequence[ComparisonProgress], batches: Sequence[Batch]
) -> list[str]:
    if not pending:
        return ["Nothing to measure."]
    return [*_build_lines(progress.plan, batches), *_measuring_lines(progress, pending, batches)]
