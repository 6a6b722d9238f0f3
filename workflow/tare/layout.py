"""Where things are. Relative paths start at the project's root, where Snakemake runs."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
SCHEMAS = PACKAGE.parent / "schemas"
ENVS = PACKAGE.parent.parent / "envs"

CONFIG = Path("config/config.yaml")
STUDIES = Path("config/studies")

# Built, and rebuilt on demand. Nothing here is needed to draw from records.
RESOURCES = Path("resources")
TOOLS = RESOURCES / "tools"
IMAGES = RESOURCES / "images"
INPUTS = RESOURCES / "inputs"

RESULTS = Path("results")
RAW = RESULTS / "raw"
FAILED = RESULTS / "failed"
SITES = RESULTS / "sites"
CALLS = RESULTS / ".calls"
