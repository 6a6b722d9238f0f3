"""Tells from the instructions at sampled addresses what a file's hot code was built for."""

import os
import platform
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import capstone

from tare import machine

SCALAR = "scalar"
# From the widest down: its name, its mark in an instruction, and the CPU's feature.
_KINDS = {
    "x86_64": (
        ("AVX-512", r"\bzmm\d", "avx512f"),
        ("AVX2", r"\bymm\d", "avx2"),
        ("128-bit AVX", r"^v\w+ .*\bxmm\d", "avx"),
        ("SSE", r"\bxmm\d", "sse2"),
    ),
    "aarch64": (("SVE", r"\bz\d+\.", "sve"), ("NEON", r"\bv\d+\.", "asimd")),
}
_DECODERS = {
    "x86_64": (capstone.CS_ARCH_X86, capstone.CS_MODE_64),
    "aarch64": (capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM),
}
# Without optimisation, a compiler keeps every variable in the stack's frame.
_IN_FRAME, _UNOPTIMISED_SHARE = r"\[rbp[^]]* - \w+\]|\[(sp|x29), #-?\w+\]$", 0.22
_LEAST_SHARE, _MOST_PLACES, _FOLLOWING, _LONGEST_INSTRUCTION = 0.03, 200, 12, 15


def cpu_instructions() -> str:
    features = machine.cpu_features()
    kinds = _KINDS.get(platform.machine(), ())
    return next((name for name, _, feature in kinds if feature in features), "")


def is_narrower(kind: str, than: str) -> bool:
    names = [*(name for name, _, _ in _KINDS.get(platform.machine(), ())), SCALAR]
    return kind in names and than in names and names.index(kind) > names.index(than)


def _instructions(file: Path, offsets: Mapping[int, int]) -> Counter[str]:
    decoder, found = capstone.Cs(*_DECODERS[platform.machine()]), Counter[str]()
    with file.open("rb") as content:
        for offset, count in Counter(offsets).most_common(_MOST_PLACES):
            code = os.pread(content.fileno(), _FOLLOWING * _LONGEST_INSTRUCTION, offset)
            for _, _, name, operands in decoder.disasm_lite(code, 0, _FOLLOWING):
                found[f"{name} {operands}"] += count
    return found


def built_for(file: Path, offsets: Mapping[int, int]) -> tuple[str, bool]:
    """The widest kind of instruction that it runs, and whether it looks unoptimised."""
    if platform.machine() not in _DECODERS or not (found := _instructions(file, offsets)):
        return "", False

    def share(mark: str) -> float:
        return sum(count for text, count in found.items() if re.search(mark, text)) / found.total()

    kinds = (name for name, mark, _ in _KINDS[platform.machine()] if share(mark) >= _LEAST_SHARE)
    return next(kinds, SCALAR), share(_IN_FRAME) >= _UNOPTIMISED_SHARE
