"""The baseline, and the control: native again, whose overhead is the noise."""

from pathlib import Path

from tare.images.recipe import Image
from tare.runtimes.contract import Launch, Runtime, unpack


class Control(Runtime):
    name = "control"
    is_container = False
    # As native does, with no steps of its own.
    can_pull = True
    # One copy of a program can be faster than another for as long as it is cached.
    staged_as = "control"
    error_mark = "tare-alter: "

    def version(self) -> str:
        return "none"

    def stage(self, image: Image, target: Path) -> None:
        unpack(image, target)

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        return []


class Native(Control):
    name = staged_as = "native"


RUNTIMES = [Control]
