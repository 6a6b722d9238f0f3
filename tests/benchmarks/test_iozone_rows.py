"""Rows of IOzone 3.489, whose header is not quite above its values."""

from tare.benchmarks.iozone.parser import PARSER

HEADER = (
    "              kB  reclen    write  rewrite    read    reread    read     write     read"
    "   rewrite      read   fwrite frewrite    fread  freread  pwrite repwrite   pread   repread\n"
)
WIDTHS = (16, 8, *[9] * 7, 10, 10, *[9] * 6, 8, 9)


def test_values_that_touch_are_told_apart():
    values = [10_000_001 + column for column in range(17)]
    row = "".join(f"{v:{width}}" for v, width in zip((2048, 128, *values), WIDTHS, strict=True))
    (run,) = PARSER.parse(f"{HEADER}{row}\n\niozone test complete.\n")
    assert [reading.value for reading in run.readings] == values
