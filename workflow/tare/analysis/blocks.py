"""A row's blocks as totals, and what hosts mean for them: which to resample, and to compare."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tare.analysis.intervals import Floats, Term

MIN_HOSTS = 5
_LARGEST_HOST_SHARE = 1 / 3
# Beyond this, neighbours are resampled together. The weights would only cost memory.
_MOST_UNITS = 500


@dataclass(frozen=True, eq=False)
class Blocks:
    """One entry a block. The total of `top` over that of `bottom` is the estimate."""

    top: Floats
    bottom: Floats
    launches: Floats
    # Empty where unknown. A block on several nodes names them all, with commas.
    hosts: Sequence[str]

    def __len__(self) -> int:
        return len(self.hosts)

    @cached_property
    def by_host(self) -> Counter[str]:
        return Counter(self.hosts)

    @cached_property
    def by_node(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for host, count in self.by_host.items():
            counts.update(dict.fromkeys(filter(None, host.split(",")), count))
        return counts

    @cached_property
    def resamples_hosts(self) -> bool:
        if len(self.by_host) < MIN_HOSTS or "" in self.by_host:
            return False
        return max(self.by_node.values(), default=0) <= _LARGEST_HOST_SHARE * len(self)

    def term(self, weight: float) -> Term:
        top, bottom = self.top, self.bottom
        if self.resamples_hosts:
            host_of = np.unique(self.hosts, return_inverse=True)[1]
            top, bottom = (np.bincount(host_of, each).astype(float) for each in (top, bottom))
        if len(top) > _MOST_UNITS:
            starts = np.arange(_MOST_UNITS) * len(top) // _MOST_UNITS
            top, bottom = np.add.reduceat(top, starts), np.add.reduceat(bottom, starts)
        return Term(weight, top, bottom)

    def mixed_as(self, mix: Counter[str]) -> "Blocks":
        """Only the blocks on these hosts, weighted so that each host has this share."""
        factors = np.array([mix[host] / self.by_host[host] for host in self.hosts])
        kept = factors > 0
        top, bottom = (self.top * factors)[kept], (self.bottom * factors)[kept]
        return Blocks(top, bottom, self.launches[kept], [h for h in self.hosts if mix[h]])


Weighted = tuple[float, Blocks]


def on_like_hosts(parts: Sequence[Weighted]) -> list[Weighted] | None:
    """What is set against each other, with no difference of hosts in it. None if none is shared."""
    matched = list(parts)
    if len(parts) == 1 or any("" in blocks.by_host or not blocks for _, blocks in parts):
        return matched
    # A block on one node and a block on four can never have the same hosts.
    widths = [blocks.hosts[0].count(",") for _, blocks in parts]
    for width in set(widths):
        alike = {at: part for at, part in enumerate(parts) if widths[at] == width}
        is_one_sided = len({weight > 0 for weight, _ in alike.values()}) == 1
        if is_one_sided or all(blocks.resamples_hosts for _, blocks in alike.values()):
            continue
        mix, *others = (blocks.by_host for _, blocks in alike.values())
        for other in others:
            mix = mix & other
        if not mix:
            return None
        for at, (weight, blocks) in alike.items():
            if not len(mix) == len(blocks.by_host) == 1:
                matched[at] = weight, blocks.mixed_as(mix)
    return matched
