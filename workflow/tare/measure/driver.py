"""Measures one block: witness, warm-up, paired rounds, and then the record."""

import hashlib
import os
import random
import secrets
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from tare.errors import TareError
from tare.measure import record
from tare.measure.node import Node
from tare.measure.sides import SIDES, Side, Sides
from tare.measure.site_state import SiteState, facts_of
from tare.measure.timing import utc
from tare.study.plan import Block, Case

_SCALING_GOVERNORS = ("powersave", "ondemand", "conservative")


def round_orders(block: Block) -> list[tuple[Side, Side]]:
    """Who goes first in each round: seeded, and balanced within the block.

    With an odd count one side leads once more, and the other does in the neighbouring block.
    """
    comparison, forward, backward = block.comparison, SIDES, SIDES[::-1]
    pairs, odd = divmod(comparison.case.rounds, 2)
    orders = [forward, backward] * pairs
    if odd:
        neighbours, position = divmod(block.number - 1, 2)
        coin = random.Random(f"{comparison.folder} pair {neighbours}").getrandbits(1)
        orders.append(forward if coin == position else backward)
    random.Random(f"{comparison.folder} block {block.number}").shuffle(orders)
    return orders


def _input_hashes(case: Case) -> dict[str, str]:
    hashes = {}
    for file in sorted(case.input_folder.rglob("*")) if case.input_folder else []:
        if file.is_file():
            with file.open("rb") as content:
                hashes[file.name] = hashlib.file_digest(content, "sha256").hexdigest()
    return hashes


def check_run(sides: Sides, run: dict[str, Any]) -> None:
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


def _measure(block: Block, node: Node, token: str, content: dict[str, Any]) -> None:
    comparison, case, image = block.comparison, node.case, node.image
    site_state, facts = SiteState(node.site.label), node.facts()
    site_facts = facts_of(comparison, facts, facts["runtime_version"])
    content.update(
        allocation={
            "slurm_job": os.environ.get("SLURM_JOB_ID"),
            "hosts": [facts["host"]],
            "nodes": [facts],
        },
        software={
            "tare": version("tare"),
            "runtime_version": facts["runtime_version"],
            "image_digest": image.digest(),
            "payload_pins": image.pins,
            "inputs": _input_hashes(case),
        },
    )
    if (drift := site_state.drift(site_facts)) and not node.site.accept_drift:
        raise site_state.refusal(drift)

    sides = Sides(node, token)
    workload = sides.workload
    content.update(workload=vars(workload), runs=sides.runs)
    site_state.note_staged(facts["host"])
    node.set_up()
    command = case.benchmark.command(workload, sides.setting)
    content["witness"] = sides.witness(command)
    sides.judge(content["witness"])

    orders = round_orders(block)
    warm_up = case.benchmark.command(workload, replace(sides.setting, warm_up=True))
    for side in orders[0]:
        sides.run(side, warm_up, "warm-up")
    for number, order in enumerate(orders, 1):
        for side in order:
            run = sides.run(side, command, "timed")
            run["round"] = number
            check_run(sides, run)

    site_state.remember(site_facts)
    # Asked again, since an unlike node may have been the site's first while this one ran.
    if site_state.drift(site_facts):
        sides.flags.add("mixed-site")
    if facts["governor"] in _SCALING_GOVERNORS:
        sides.flags.add("frequency-scaling")
    content.update(flags=sorted(sides.flags), finished=utc())


def measure_block(block: Block, content: dict[str, Any]) -> None:
    """Publish the block's record unless it has one. On a failure, `content` is the evidence."""
    token = secrets.token_hex(6)
    node = Node(block.comparison, token)
    with node.held():
        # A duplicate job may have published it while we waited for the node.
        if block.record.exists():
            return
        content.update(case=node.case.name, started=utc())
        content["design"] = {"n_planned": block.comparison.n_blocks, **block.comparison.design}
        _measure(block, node, token, content)
        paired = record.new_record("paired", node.site.label, block.spec, **content)
        record.publish(block.record, paired)
