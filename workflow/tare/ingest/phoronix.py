"""The Phoronix Test Suite's `composite.xml`: a system is a runtime, and a trial an observation."""

import re
from collections import defaultdict
from collections.abc import Mapping
from xml.etree import ElementTree

from tare.base.errors import TareError
from tare.ingest.headings import Cell
from tare.ingest.sheets import Sheet, clean
from tare.units import LARGEST, SMALLEST

_HEADER = "benchmark case point metric unit better arguments version occurrence runtime value"
_DIRECTIONS = {"HIB": "higher", "LIB": "lower"}
# A container has its own OS, and sees less of the memory and the graphics. These it should share.
_SETUP = ("Processor", "Kernel", "Compiler")
_REMEDY = "give the composite.xml that the Phoronix Test Suite wrote."


def _text(element: ElementTree.Element, tag: str) -> str:
    return str(clean(element.findtext(tag)))


def _root(name: str, text: str) -> ElementTree.Element:
    if "<!DOCTYPE" in text:
        raise TareError(f"{name} has a DOCTYPE, which can expand without bound.", _REMEDY)
    try:
        root = ElementTree.fromstring(text.strip())
    except ElementTree.ParseError as error:
        raise TareError(f"{name} is not whole XML: {error}.", _REMEDY) from None
    if root.tag != "PhoronixTestSuite" or root.find("Result") is None:
        raise TareError(f"{name} is XML, but holds no Phoronix results.", _REMEDY)
    return root


def _setup(system: ElementTree.Element) -> dict[str, str]:
    text = f"{_text(system, 'Hardware')}, {_text(system, 'Software')}"
    parts = (part.partition(": ") for part in re.split(r", (?=[\w -]{1,30}: )", text))
    # Not every system can read the processor's clock.
    return {k.lower(): re.sub(r" @ [\d.]+GHz", "", v) for k, _, v in parts if k in _SETUP}


def _trials(entry: ElementTree.Element) -> list[float]:
    """None if the test failed. `Value` is their average, and stands alone after a single trial."""
    try:
        trials = list(map(float, (_text(entry, "RawString") or _text(entry, "Value")).split(":")))
    except ValueError:
        return []
    return trials if all(SMALLEST <= trial <= LARGEST for trial in trials) else []


def read_phoronix(
    texts: Mapping[str, str], notes: list[str]
) -> tuple[Sheet, dict[str, dict[str, str]]]:
    """The trials, and the setup of each system."""
    # Merged result files repeat entries, which must count once.
    entries: dict[tuple[Cell, ...], None] = {}
    setups: dict[str, dict[str, str]] = {}
    counts: dict[tuple[str, ...], int] = {}
    other_kinds, failed = [], []
    for root in (_root(name, text) for name, text in texts.items()):
        setups |= {_text(s, "Identifier").lower(): _setup(s) for s in root.findall("System")}
        # One profile may give several results under one name, such as packing and unpacking.
        earlier: dict[tuple[tuple[str, ...], str], list[list[float]]] = defaultdict(list)
        for result in root.findall("Result"):
            title, profile, description, scale, arguments, version = (
                _text(result, tag)
                for tag in (
                    "Title",
                    "Identifier",
                    "Description",
                    "Scale",
                    "Arguments",
                    "AppVersion",
                )
            )
            better = _DIRECTIONS.get(_text(result, "Proportion"))
            is_bar = _text(result, "DisplayFormat") in ("BAR_GRAPH", "")
            if not (better and profile and is_bar) or _text(result, "Parent"):
                other_kinds.append(title)
                continue
            test: tuple[str, ...] = (
                title,
                profile,
                description,
                scale or "value",
                scale,
                better,
                arguments,
                version,
            )
            for entry in result.findall("Data/Entry"):
                system = _text(entry, "Identifier")
                trials, same_name = _trials(entry), earlier[test, system]
                if trials and trials in same_name:
                    continue
                same_name.append(trials)
                if trials:
                    entries[*test, str(len(same_name)), system, *trials] = None
                else:
                    failed.append(f"{title} ({description}) on {system}")
        for (test, _), results in earlier.items():
            if counts.setdefault(test, len(results)) != len(results):
                raise TareError(
                    f"several results have the same name, {test[0]} ({test[2]}), and not every "
                    "system has them all, so Tare cannot tell which belong together.",
                    "give each of them its own <Description>.",
                )
    for why, names in (("monitors, checks or summaries", other_kinds), ("without a value", failed)):
        if names:
            notes.append(f"{len(names)} result(s) left out, {why}; the first is {names[0]}.")
    header: list[Cell] = [*_HEADER.split()]
    end = len(header) - 1
    rows = [[*entry[:end], trial] for entry in entries for trial in entry[end:]]
    if not rows:
        raise TareError("it holds no result with a number and a direction.", _REMEDY)
    notes.append("read the runtimes from the systems' identifiers, and a run from each trial.")
    sheet = Sheet(
        header,
        dict(enumerate(rows)),
        place=lambda key: f"{rows[key][0]} ({rows[key][2]}) on {rows[key][-2]}",
        parameters=("arguments", "version", "occurrence"),
        has_users_headings=False,
    )
    return sheet, setups
