"""Pin environments for this platform: `python -m tare.images.pin [NAME...]`."""

import sys

from tare import layout
from tare.errors import TareError
from tare.images.conda import solve
from tare.images.recipe import pins_file


def pin(environment: str) -> None:
    header = f"# Written by `python -m tare.images.pin {environment}`."
    lines = [header, *solve(layout.ENVS / f"{environment}.yaml")]
    pins_file(environment).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    try:
        for name in sys.argv[1:] or sorted(file.stem for file in layout.ENVS.glob("*.yaml")):
            pin(name)
    except TareError as error:
        sys.exit(f"tare: {error}")
