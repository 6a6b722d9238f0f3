"""How a comparison came by its number of blocks, from the `design` in its records."""

from collections.abc import Sequence

from tare.store.shapes import Paired


def pilot_of(stored: Paired) -> Sequence[int]:
    """The blocks from which the planner chose the size that this record was measured for."""
    pilot = stored.design.pilot
    # A block that only fills a gap in the pilot begins no second stage.
    return pilot if pilot and stored.design.n_planned > max(pilot) else ()


def pilot_blocks(records: Sequence[Paired]) -> Sequence[int]:
    return next(filter(None, map(pilot_of, records)), ())


def is_topped_up(records: Sequence[Paired]) -> bool:
    """Whether a block lies beyond the size under which an earlier one was measured.

    A block that was missing or failed lies within that size. The planner may go beyond its
    pilot's, because it looks at no estimate.
    """
    # One block for each size is not enough, since a pilot may hold only some of that size's.
    earlier: dict[int, set[int]] = {}
    for stored in sorted(records, key=lambda stored: stored.started):
        number, pilot = stored.block, set(pilot_of(stored))
        if any(number > size and not blocks <= pilot for size, blocks in earlier.items()):
            return True
        if size := stored.design.n_planned:
            earlier.setdefault(size, set()).add(number)
    return False
