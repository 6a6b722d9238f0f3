"""The numbers of blocks at which a comparison is judged. A dry run imports this: keep it light."""

# With fewer, there is no interval.
MIN_BLOCKS = 5
# Even with one launch a block, this gives the launches that a reassuring verdict needs.
USUAL_BLOCKS = 30
# Where `blocks: auto` may stop, and where a comparison that was topped up is judged.
LOOKS = (10, 30, 60, 120)


def look_holding(block: int) -> int:
    """The first look that includes the block of this number; the last for any beyond it."""
    return next((look for look in LOOKS if look >= block), LOOKS[-1])


def judged_size(first: int, now: int) -> int:
    """How many blocks count after a top-up. Each further size would be one more chance to err."""
    return max([first, *(look for look in LOOKS if look <= now)])
