"""The numbers of blocks at which a comparison is judged. A dry run imports this: keep it light."""

LOOKS = (5, 10, 20, 30, 40, 60, 80, 120)
# Even with one launch a block, this gives the launches that a reassuring verdict needs.
USUAL_BLOCKS = 30


def look_holding(block: int) -> int:
    """The first look that includes the block of this number; the last for any beyond it."""
    return next((look for look in LOOKS if look >= block), LOOKS[-1])
