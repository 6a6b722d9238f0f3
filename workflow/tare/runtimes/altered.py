"""Native with one thing changed that container runtimes change: the arms of `explain`."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from tare.images.recipe import Image
from tare.runtimes.contract import Launch
from tare.runtimes.native import Control


class _Altered(Control):
    can_pull = False
    remedies: ClassVar[Mapping[str, str]] = {
        "tare-alter: ssbd": "none is needed: this CPU or kernel does not let one process choose "
        "the mitigation, so no runtime can.",
        "tare-alter: seccomp": "use a kernel with CONFIG_SECCOMP_FILTER.",
    }

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        return [str(image.prefix / "bin/tare-alter"), self.name.removeprefix("native-")]


class NativeSsbd(_Altered):
    name = "native-ssbd"


class NativeUserNamespace(_Altered):
    name = "native-userns"


class NativeSeccomp(_Altered):
    name = "native-seccomp"


RUNTIMES = [NativeSsbd, NativeUserNamespace, NativeSeccomp]
