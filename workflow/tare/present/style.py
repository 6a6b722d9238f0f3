"""How every figure looks, and how it is saved."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure

from tare.analysis.tables import write_table
from tare.base.errors import TareError

FONT = "DejaVu Sans"  # comes with Matplotlib, so every machine has it
FONT_POINTS = 7.5
MUTED = "#666666"
MARGIN_FILL = "#e4e4e4"
_FORMATS = ("pdf", "svg", "png")


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str | tuple[int, int, int]


# Hues from the palettes of Okabe and Ito and of Paul Tol, which colour-blind readers can tell
# apart. Markers are all different, so greyscale loses nothing, and all can be drawn hollow.
# A tuple is Matplotlib's (corners, 0 for a polygon or 1 for a star, angle).
_LOOKS = {
    "native": Look("#000000", "*"),
    "control": Look("#555555", "o"),
    "apptainer": Look("#0072b2", "s"),
    "apptainer-unsquash": Look("#56b4e9", "D"),
    "apptainer-sandbox": Look("#332288", "p"),
    "podman-crun": Look("#d55e00", "^"),
    "podman-runc": Look("#e69f00", "v"),
    "charliecloud": Look("#009e73", "P"),
    "charliecloud-squashfs": Look("#999933", "X"),
    "namespaces": Look("#cc79a7", "h"),
    "podman-default": Look("#a03a00", "<"),
    "podman-hpc": Look("#ee8866", ">"),
    "docker": Look("#882255", "d"),
    "docker-default": Look("#cc6677", (4, 1, 0)),
    "balena": Look("#aa4499", (4, 1, 45)),
    "singularity": Look("#004488", "H"),
    "singularity-oci": Look("#6699cc", (5, 0, 180)),
    "sarus": Look("#bb2233", (3, 1, 0)),
    "enroot": Look("#117733", (3, 1, 180)),
    "pyxis": Look("#44aa99", (6, 1, 0)),
    "shifter": Look("#997700", (8, 1, 0)),
    "vm": Look("#888888", "8"),
}
_SPARE_COLOURS = ("#ee3377", "#0099bb", "#663333", "#225555", "#7755cc", "#668800", "#bb7744")
_SPARE_MARKERS = ((3, 0, 15), (3, 0, 45), (4, 0, 22), (4, 0, 68), (5, 1, 180), (3, 1, 90))


def look(runtime: str) -> Look:
    """Depends on the name alone, so a runtime looks the same in every figure."""
    code = zlib.crc32(runtime.encode())
    spare = Look(
        _SPARE_COLOURS[code % len(_SPARE_COLOURS)], _SPARE_MARKERS[code % len(_SPARE_MARKERS)]
    )
    return _LOOKS.get(runtime, spare)


@contextmanager
def figure_style() -> Iterator[None]:
    """Draw and save inside this. It ignores the user's matplotlibrc, which would change bytes."""
    settings = {
        "font.family": FONT,
        "font.size": FONT_POINTS,
        "text.hinting": "no_hinting",  # or text would have another width in each format
        "text.parse_math": False,
        "pdf.fonttype": 42,  # TrueType: publishers refuse the default, Type 3
        "svg.hashsalt": "tare",
        "axes.linewidth": 0.6,
        "axes.titlesize": FONT_POINTS,
        "axes.titleweight": "bold",
        "axes.titlepad": 4,
        "axes.axisbelow": True,
        "grid.color": "#eeeeee",
        "grid.linewidth": 0.5,
        "hatch.linewidth": 0.5,
        "legend.frameon": False,
        "legend.borderpad": 0,
        "legend.borderaxespad": 0,
        "legend.columnspacing": 1.2,
        "legend.handlelength": 1.8,
        "legend.handletextpad": 0.5,
        "legend.labelspacing": 0.35,
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with matplotlib.style.context(["default", settings]):
        yield


def rendered(figure: Figure, ending: str) -> bytes:
    """With no date inside."""
    width, height = figure.get_size_inches()
    dpi = min(300, int((40e6 / (width * height)) ** 0.5))  # at most 40 megapixels
    options: dict[str, dict[str, Any]] = {
        "pdf": {"metadata": {"CreationDate": None}},
        "svg": {"metadata": {"Date": None}},
        "png": {"dpi": dpi, "pil_kwargs": {"compress_level": 3}},
    }
    figure.savefig(content := io.BytesIO(), format=ending, **options[ending])
    return content.getvalue()


def save_file(figure: Figure, path: Path) -> None:
    """In the format that its ending names."""
    if (ending := path.suffix[1:].lower()) not in _FORMATS:
        raise TareError(f"cannot tell the format of {path}.", "end its name in .pdf, .svg or .png.")
    try:
        path.write_bytes(rendered(figure, ending))
    except OSError as error:
        raise TareError(
            f"cannot write the figure {path}: {error.strerror}.",
            "check the folder's permissions and space.",
        ) from None


def save(figure: Figure, plotted: pd.DataFrame, stem: Path | str) -> None:
    """Write STEM.pdf, .svg and .png, and the plotted data as STEM.tsv."""
    write_table(plotted, f"{stem}.tsv")
    for ending in _FORMATS:
        save_file(figure, Path(f"{stem}.{ending}"))
