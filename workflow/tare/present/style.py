"""How every figure looks, and how it is saved."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure

from tare.analysis.tables import write_table
from tare.errors import TareError

ONE_COLUMN_INCHES = 3.4
TWO_COLUMN_INCHES = 7.0
FONT_POINTS = 7.5
MUTED = "#666666"
MARGIN_FILL = "#e4e4e4"


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str


# Hues from the palettes of Okabe and Ito and of Paul Tol, which colour-blind readers can tell
# apart. Markers are all different, so greyscale loses nothing, and all can be drawn hollow.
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
}
_SPARE_COLOURS = ("#882255", "#117733", "#aa4499", "#44aa99", "#cc6677", "#004488", "#997700")
_SPARE_MARKERS = ("<", ">", "d", "H", "8")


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
        "font.family": "DejaVu Sans",  # comes with Matplotlib, so every machine has it
        "font.size": FONT_POINTS,
        "text.parse_math": False,
        "pdf.fonttype": 42,  # TrueType: publishers refuse the default, Type 3
        "svg.hashsalt": "tare",
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with matplotlib.style.context(["default", settings]):
        yield


def save(figure: Figure, plotted: pd.DataFrame, stem: Path) -> None:
    """Write STEM.pdf, .svg and .png with no dates inside, and the plotted data as STEM.tsv."""
    write_table(plotted, f"{stem}.tsv")
    width, height = figure.get_size_inches()
    dpi = min(200, int((40e6 / (width * height)) ** 0.5))  # at most 40 megapixels
    try:
        figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
        figure.savefig(f"{stem}.svg", metadata={"Date": None})
        figure.savefig(f"{stem}.png", dpi=dpi)
    except OSError as error:
        raise TareError(
            f"cannot write the figure {stem}: {error.strerror}.",
            "check the folder's permissions and space.",
        ) from None
