"""REDRAW.md, and the versions of the Python packages that drew the figures."""

import platform
import tomllib
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tare import layout
from tare.run.jobs.archive.contents import Contents

EXPECTED = Path("expected")
_STEPS = """\
# Redrawing the study '{study}'

The figures were drawn with Python {python}. In this folder:

    sha256sum --check --quiet SHA256SUMS
    python3 -m venv .venv && .venv/bin/pip install -r requirements.txt -e .
    .venv/bin/tare verify
    .venv/bin/snakemake
    diff -r -x '.*' -x cases -x logs {expected} results/{study}

This makes results/{study}/ from the records in results/raw, and launches no benchmark. {expected}/
holds the author's figures, tables and report, so `diff` should print nothing.

To measure the study on your own machine, adapt config/site.yaml if there is one, and run:

    .venv/bin/snakemake --config measure=true site=YOUR-LABEL
"""
_ANONYMOUS = """
## Names

This archive is anonymous. Hosts, users, accounts, site labels and folders have made-up names, so
the records have new digests and some have new ids. No measured value was changed.
"""


def requirements() -> str:
    """What Tare needs, directly or not, as installed. The user's other packages stay out."""
    project = tomllib.loads((layout.SHIPPED / "pyproject.toml").read_text(encoding="utf-8"))
    waiting = [Requirement(line) for line in project["project"]["dependencies"]]
    versions: dict[str, str] = {}
    while waiting:
        wanted = waiting.pop()
        if (name := canonicalize_name(wanted.name)) in versions:
            continue
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
            waiting += (
                each
                for each in map(Requirement, metadata.requires(name) or ())
                if not each.marker
                or any(each.marker.evaluate({"extra": extra}) for extra in ("", *wanted.extras))
            )
    return "".join(f"{name}=={version}\n" for name, version in sorted(versions.items()))


def instructions(contents: Contents, is_anonymous: bool) -> str:
    text = _STEPS.format(study=contents.study, python=platform.python_version(), expected=EXPECTED)
    if contents.left_out:
        text += "\n## Left out\n\nRedrawing needs none of these. Measuring may.\n\n"
        text += "".join(f"- {what}: {why}.\n" for what, why in contents.left_out.items())
    return text + _ANONYMOUS * is_anonymous
