"""Packs a study so that a reviewer can redraw it, compare, and measure it again."""

import gzip
import hashlib
import io
import tarfile
import tempfile
from pathlib import Path

from tare import layout
from tare.run import targets
from tare.run.folder import Call
from tare.run.jobs.archive.anonymous import anonymised
from tare.run.jobs.archive.contents import Contents, Source, contents_of, read
from tare.run.jobs.archive.instructions import EXPECTED, instructions, requirements
from tare.run.jobs.archive.redraw import redraw


def _drawn(folder: Path) -> dict[Path, Source]:
    """Apart from results/, where they would keep Snakemake from making them."""
    files = (f for kind in ("figures", "paper", "tables") for f in folder.glob(f"{kind}/[!.]*"))
    return {EXPECTED / f.relative_to(folder): f for f in (*files, folder / "report.html")}


def _pack(contents: Contents, output: str) -> None:
    """Without times or owners, so that the same study gives the same bytes."""
    sums = []
    with (
        gzip.GzipFile(output, "wb", compresslevel=6, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w") as tar,
    ):

        def add(name: Path, content: bytes, mode: int = 0o644) -> None:
            entry = tarfile.TarInfo(f"tare-{contents.study}/{name}")
            entry.size, entry.mode = len(content), mode
            tar.addfile(entry, io.BytesIO(content))

        for name, source in sorted(contents.files.items()):
            content = read(source)
            is_program = isinstance(source, Path) and source.stat().st_mode & 0o100
            add(name, content, 0o755 if is_program else 0o644)
            sums.append(f"{hashlib.sha256(content).hexdigest()}  {name}\n")
        add(Path("SHA256SUMS"), "".join(sums).encode())


def archive(call: Call, output: str) -> None:
    plan, settings = call.plan, targets.archive_settings(call.origin.config)
    folder = layout.RESULTS / plan.study
    contents = contents_of(plan, settings)
    with tempfile.TemporaryDirectory(prefix=".archive-", dir=folder) as scratch:
        if settings["anonymous"]:
            contents = anonymised(contents, plan, Path(scratch, "records"))
        # Drawn from what is packed, which proves that it suffices. Nor can a name be cut
        # out of a PDF.
        contents.own |= _drawn(redraw(contents, folder, Path(scratch, "project")))
        contents.own[Path("requirements.txt")] = requirements().encode()
        contents.own[Path("REDRAW.md")] = instructions(contents, settings["anonymous"]).encode()
        _pack(contents, output)
