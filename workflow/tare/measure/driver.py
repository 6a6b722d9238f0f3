"""Measures one block: witness, warm-up, paired rounds, and then the record."""

import os
import random
import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import tare
from tare.benchmarks.contract import Command, Workload
from tare.benchmarks.parsing import ParsedRun
from tare.clock import utc
from tare.errors import TareError
from tare.hashing import hashes_below, package_digest
from tare.ids import spec_id
from tare.images.sources import Sources, check_unchanged
from tare.measure import output
from tare.measure.allocation import Allocation
from tare.measure.calibration import calibrate, is_known_to_stay_up
from tare.measure.command_line import SIDES, Side
from tare.measure.gpu_use import run_showing_gpu_use
from tare.measure.inspection import inspect
from tare.measure.mpi_profile import add_profiles
from tare.measure.sides import Sides
from tare.measure.timing import RunTimedOut
from tare.store import record
from tare.store.site_state import Facts, SiteState, facts_of, input_facts, program_facts
from tare.study.inputs import prepared_from
from tare.study.plan import Block, Comparison

_SCALING_GOVERNORS = ("powersave", "ondemand", "conservative")


def round_orders(block: Block, rounds: int | None = None) -> list[tuple[Side, Side]]:
    """Who goes first in each round: seeded, and balanced within the block.

    With an odd count one side leads once more, and the other does in the neighbouring block.
    """
    comparison, forward, backward = block.comparison, SIDES, SIDES[::-1]
    pairs, odd = divmod(rounds or comparison.case.rounds, 2)
    orders = [forward, backward] * pairs
    if odd:
        neighbours, position = divmod(block.number - 1, 2)
        coin = random.Random(f"{comparison.folder} pair {neighbours}").getrandbits(1)
        orders.append(forward if coin == position else backward)
    random.Random(f"{comparison.folder} block {block.number}").shuffle(orders)
    return orders


def check_run(sides: Sides, run: dict[str, Any]) -> ParsedRun:
    """Fail at once on a run that is not what was asked for, before more node time is spent."""
    benchmark = sides.case.benchmark
    parsed = benchmark.read(sides.workload, run)
    remedy = "read its output in the evidence under results/failed."
    if parsed.error:
        raise TareError(f"a {run['side']} run gave no result: {parsed.error}.", remedy)
    for name, expected in benchmark.expected_settings(sides.workload).items():
        if (found := parsed.settings.get(name, str(expected))) != str(expected):
            raise TareError(f"a {run['side']} run had {found} {name}, not {expected}.", remedy)
    if (primary := benchmark.primary(sides.workload)) not in {
        reading.metric.name for reading in parsed.readings
    }:
        raise TareError(f"a {run['side']} run gave no {primary}.", "make the case larger.")
    return parsed


def _describe(allocation: Allocation, nodes: list[dict[str, Any]]) -> dict[str, Any]:
    image, folder = allocation.first.image, allocation.first.case.input_folder
    inputs = hashes_below(folder) if folder else {}
    inputs.pop(".snakemake_timestamp", None)
    return {
        "allocation": {
            "slurm_job": os.environ.get("SLURM_JOB_ID"),
            "hosts": allocation.hosts,
            "nodes": nodes,
        },
        "software": {
            "tare": tare.__version__,
            "package_digest": package_digest(),
            "runtime_version": nodes[0]["runtime_version"],
            "runtime_digest": nodes[0]["runtime_digest"],
            "image_digest": image.digest(),
            "source_digest": image.supplied_sides.source_digest,
            "payload_pins": image.pins,
            "inputs": inputs,
        },
    }


def _site_facts(comparison: Comparison, content: dict[str, Any]) -> list[Facts]:
    """For each node, and of the copies that the runs really read."""
    case, software = comparison.case, content["software"]
    brought = input_facts(prepared_from(case).get("inputs", {}))
    brought |= program_facts(comparison, Sources.stored(comparison.image))
    if case.supply:
        program = content["witness"]["native"][0]["program"]
        brought[f"program {comparison.image.recipe.name} {spec_id(case.supply.spec)}"] = {
            "image": software["source_digest"],
            os.path.basename(program): content["witness"]["native"][0][f"sha256.{program}"],
        }
    nodes = content["allocation"]["nodes"]
    return [{**facts_of(comparison, node, node["runtime_version"]), **brought} for node in nodes]


def _workloads(sides: Sides) -> list[Workload]:
    """The case's own, and those of the twins that read its records."""
    own = sides.workload
    return [own, *(replace(own, parameters=each) for each in sides.case.also_read_with)]


def _run_rounds(sides: Sides, orders: Sequence[tuple[Side, Side]]) -> None:
    benchmark, workloads = sides.case.benchmark, _workloads(sides)
    commands = [benchmark.command(workload, sides.setting) for workload in workloads]
    command = replace(commands[0], outputs=[name for each in commands for name in each.outputs])
    warm_up = benchmark.command(sides.workload, replace(sides.setting, warm_up=True))
    kept = output.KeptOutput(
        lambda run: [benchmark.read(workload, run) for workload in workloads],
        [pattern for workload in workloads for pattern in benchmark.result_patterns(workload)],
    )
    for side in orders[0]:
        run_showing_gpu_use(sides, side, command if sides.are_up else warm_up, "warm-up")
    for run in sides.runs:
        output.cut_unread(run)
    for number, order in enumerate(orders, 1):
        results = {}
        for side in order:
            run = sides.run(side, command, "timed")
            run["round"] = number
            results[side] = check_run(sides, run)
            kept.shrink(run)
        benchmark.check_answers(results["native"], results["runtime"])


def _launch_for_witness(
    sides: Sides, command: Command, content: dict[str, Any], launches: ExitStack
) -> None:
    """The witness then sees the very container of the rounds, and needs no launch of its own."""
    try:
        launches.enter_context(sides.staying_up(command))
    except TareError:
        # A witness that is launched alone names the cause, and has a damaged image staged anew.
        inspect(sides, command, content)
        raise


def _set_pace(sides: Sides, command: Command, content: dict[str, Any], launches: ExitStack) -> int:
    """Gives the number of rounds."""
    pace = calibrate(sides, command)
    sides.workload = pace.size.of(sides.workload)
    sides.setting = replace(sides.setting, pausing=pace.pauses)
    if sides.sampling_interval:
        sides.sampling_interval = pace.sampling_interval
    content.update(workload=vars(sides.workload), pacing=pace.recorded)
    if pace.stays_up and not sides.are_up:
        launches.enter_context(sides.staying_up(command))
    return pace.rounds


def _measure(block: Block, allocation: Allocation, content: dict[str, Any]) -> None:
    case, site = block.comparison.case, block.comparison.site
    site_state, nodes = SiteState(site.label), allocation.on_each("facts")
    content.update(_describe(allocation, nodes))
    for host in allocation.hosts:
        site_state.note_staged(host)
    allocation.on_each("set_up")

    sides = Sides(allocation, nodes)
    workload = sides.workload
    content.update(workload=vars(workload), runs=sides.runs)
    command = case.benchmark.command(workload, sides.setting)
    with ExitStack() as launches:
        if is_known_to_stay_up(sides, command):
            _launch_for_witness(sides, command, content, launches)
        inspect(sides, command, content)
        site_facts = _site_facts(block.comparison, content)
        for facts in site_facts:
            if (drift := site_state.drift(facts)) and not site.accept_drift:
                raise site_state.refusal(drift)
        rounds = _set_pace(sides, command, content, launches) if case.auto_rounds else None
        _run_rounds(sides, round_orders(block, rounds))
    if case.profile:
        add_profiles(sides)
    check_unchanged(block.comparison.image)

    site_state.remember(site_facts[0])
    # Asked again, since an unlike node may have been the site's first while this one ran.
    if any(map(site_state.drift, site_facts)):
        sides.flags.add("mixed-site")
    if any(node["governor"] in _SCALING_GOVERNORS for node in nodes):
        sides.flags.add("frequency-scaling")
    content.update(flags=sorted(sides.flags), finished=utc())


def measure_block(block: Block, content: dict[str, Any]) -> None:
    """Publish the block's record unless it has one. On a failure, `content` is the evidence."""
    allocation = Allocation(block.comparison, secrets.token_hex(6))
    node = allocation.first
    with allocation.held():
        # A duplicate job may have published it while we waited for the node.
        if block.record.exists():
            return
        content.update(case=node.case.name, started=utc())
        content["design"] = {"n_planned": block.comparison.n_blocks, **block.comparison.design}
        try:
            _measure(block, allocation, content)
        except BaseException as error:
            content["timed_out"] = isinstance(error, RunTimedOut)
            for run in content.get("runs", ()):
                output.cut_unread(run, output.USUAL_LIMIT)
            raise
        paired = record.new_record("paired", node.site.label, block.spec, **content)
        record.publish(block.record, paired)
