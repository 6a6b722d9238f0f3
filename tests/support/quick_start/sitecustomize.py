"""Python runs this first in the tests' commands. It shortens each start of Snakemake by a third."""

import gc

gc.set_threshold(200_000)
