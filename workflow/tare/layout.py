"""Where things are. Relative paths start at the project's root, where Snakemake runs."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# The checkout, or the wheel's copy of what lies around the package there.
SHIPPED = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parent.parent
SNAKEFILE = SHIPPED / "workflow/Snakefile"
SCHEMAS = SHIPPED / "workflow/schemas"
ENVS = SHIPPED / "envs"

CONFIG = Path("config/config.yaml")
STUDIES = Path("config/studies")

# Built, and rebuilt on demand. Nothing here is needed to draw from records.
RESOURCES = Path("resources")
TOOLS = RESOURCES / "tools"
IMAGES = RESOURCES / "images"
INPUTS = RESOURCES / "inputs"
BUILD_LOGS = RESOURCES / "logs"
# Filled by the target `fetch`. Unlike the others, it serves any user at any path.
DOWNLOADS = RESOURCES / "downloads"

RESULTS = Path("results")
RAW = RESULTS / "raw"
FAILED = RESULTS / "failed"
SITES = RESULTS / "sites"

CALLS = Path(".snakemake/tare/calls")
