"""The one driver: holds the nodes, witnesses both sides, runs the rounds, and makes the record.

A study's block, the preflight and `tare try` each take the steps that they need.
"""

import math
import os
import random
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

import tare
from tare.base.clock import utc
from tare.base.errors import TareError
from tare.base.hashing import hashes_below, package_digest
from tare.base.ids import spec_id
from tare.images.sources import Sources, check_unchanged
from tare.measure import output
from tare.measure.allocation import Allocation
from tare.measure.command_line import SIDES, Side
from tare.measure.inspection import inspect
from tare.measure.mpi_profile import add_profiles
from tare.measure.mpi_world import inspect_own_launcher
from tare.measure.pairing import Order, Pairing
from tare.measure.sides import Sides
from tare.measure.timing import RunTimedOut
from tare.records import record
from tare.records.pairs import Pairs, earlier_pairs, has_cut_runs
from tare.records.shapes import Paired
from tare.records.site_state import Facts, SiteState, facts_of, input_facts, program_facts
from tare.study.arms import is_explained
from tare.study.inputs import prepared_from
from tare.study.plan import Block, Comparison

if TYPE_CHECKING:
    from tare.measure.observing.sight import Sight
    from tare.measure.screening import Seen

_SCALING_GOVERNORS = ("powersave", "ondemand", "conservative")


def round_orders(block: Block, rounds: int | None = None) -> list[Order]:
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


class Driver:
    """`content` grows into the record. On a failure it is the evidence."""

    sides: Sides

    def __init__(self, comparison: Comparison, content: dict[str, Any]) -> None:
        self.comparison, self.content = comparison, content
        self.allocation = Allocation(comparison, secrets.token_hex(6))
        self._pairing: Pairing | None = None

    @contextmanager
    def held(self) -> Iterator[None]:
        with self.allocation.held():
            try:
                yield
            except BaseException as error:
                self._note_pairing()
                self.content["timed_out"] = isinstance(error, RunTimedOut)
                for run in self.content.get("runs", ()):
                    output.cut_unread(run, output.USUAL_LIMIT)
                raise

    def set_up(self) -> None:
        self.content.update(case=self.comparison.case.name, started=utc())
        self.content["design"] = {"n_planned": self.comparison.n_blocks, **self.comparison.design}
        if self.comparison.change:
            self.content["change"] = msgspec.to_builtins(self.comparison.change)
        nodes = self.allocation.on_each("facts")
        self.content.update(_describe(self.allocation, nodes))
        self.allocation.on_each("set_up")
        self.sides = Sides(self.allocation, nodes)
        self.content.update(workload=vars(self.sides.workload), runs=self.sides.runs)
        if any(node["governor"] in _SCALING_GOVERNORS for node in nodes):
            self.sides.flags.add("frequency-scaling")

    def witness(self) -> None:
        inspect(self.sides, self.sides.command, self.content)

    def start_pairing(self, earlier: Pairs) -> Pairing:
        self._pairing = Pairing(self.sides, earlier)
        return self._pairing

    def _keep(self, sights: Mapping[Side, "Sight"]) -> None:
        if len(sights) == len(SIDES):
            self.content["observed"] = {s: msgspec.to_builtins(sights[s].observed) for s in SIDES}

    def observed_warm_up(self, order: Order) -> dict[Side, "Sight"]:
        assert self._pairing
        with self.sides.observing(is_warm=False) as sights:
            self._pairing.warm_up(order, even_if_warm=True)
        self._keep(sights)
        has_ranks = any("MPI" in sight.observed.libraries for sight in sights.values())
        if has_ranks and not self.sides.lines.launcher and "observed" in self.content:
            inspect_own_launcher(self.sides, self.content)
        return sights

    @cached_property
    def sampled(self) -> dict[Side, "Seen"]:
        """A further pair, untimed, that shows where the time goes. Empty if it shows nothing."""
        from tare.measure.screening import REPEATED_FOR_SECONDS, look_at

        assert self._pairing
        # A short run may have slipped by. A long one that was not seen is out of reach.
        if "observed" not in self.content and self._pairing.run_seconds > REPEATED_FOR_SECONDS:
            return {}
        seen = {side: found for side in SIDES if (found := look_at(self.sides, side))}
        self._keep({side: each.sight for side, each in seen.items()})
        return seen if len(seen) == len(SIDES) else {}

    def diagnose(self, deadline: float = math.inf) -> None:
        from tare.measure.screening import screen

        if (seen := self.sampled) and self.comparison.case.is_diagnosed:
            worlds = self.content.get("mpi", {}).values()
            transports = [" and ".join(world["transport"]) for world in worlds if world]
            found = screen(self.sides, seen["native"], seen["runtime"], transports, deadline)
            self.content["diagnosis"] = msgspec.to_builtins(found)

    def _note_pairing(self) -> None:
        if self._pairing:
            self.content["pairing"] = msgspec.to_builtins(self._pairing.recorded)

    def take_record(self, block: Block) -> Paired:
        """Of the runs since the last one. It has its type before it is ever written."""
        self._note_pairing()
        self.content.update(flags=sorted(self.sides.flags), finished=utc())
        made = record.new_record(record.PAIRED, self.comparison.site.label, block.spec)
        made |= self.content
        self.sides.runs = []
        if self._pairing:
            self._pairing.recorded.pairs = []
        self.content = {**self.content, "started": made["finished"], "runs": self.sides.runs}
        return replace(msgspec.convert(made, Paired), runs=made["runs"], content=made)


def _measure(block: Block, driver: Driver) -> None:
    case, site = block.comparison.case, block.comparison.site
    if case.auto_rounds and has_cut_runs(block.comparison):
        raise TareError(
            "an earlier release cut this case's runs into pieces, which whole runs cannot join.",
            "leave the case at the blocks that it has, take `rounds: auto` out of it, or measure "
            "under a new site label.",
        )
    site_state = SiteState(site.label)
    for host in driver.allocation.hosts:
        site_state.note_staged(host)
    driver.set_up()
    driver.witness()
    site_facts = _site_facts(block.comparison, driver.content)
    for facts in site_facts:
        if (drift := site_state.drift(facts)) and not site.accept_drift:
            raise site_state.refusal(drift)
    pairing = driver.start_pairing(earlier_pairs(block.comparison))
    (driver.observed_warm_up if block.number == 1 else pairing.warm_up)(round_orders(block)[0])
    pairing.prepare(round_orders(block)[0])
    rounds = case.rounds_for(pairing.run_seconds, pairing.takes_turns)
    for number, order in enumerate(round_orders(block, rounds), 1):
        pairing.round(order, number)
    if case.profile:
        add_profiles(driver.sides)
    if block.number == 1 and is_explained(block.comparison):
        driver.diagnose()
    check_unchanged(block.comparison.image)

    site_state.remember(site_facts[0])
    # Asked again, since an unlike node may have been the site's first while this one ran.
    if any(map(site_state.drift, site_facts)):
        driver.sides.flags.add("mixed-site")


def measure_block(block: Block, content: dict[str, Any]) -> None:
    """Publish the block's record unless it has one. On a failure, `content` is the evidence."""
    driver = Driver(block.comparison, content)
    with driver.held():
        # A duplicate job may have published it while we waited for the node.
        if not block.record.exists():
            _measure(block, driver)
            record.publish(block.record, dict(driver.take_record(block).content))
