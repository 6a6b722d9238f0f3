"""Pin environments: `python -m tare.images.pin [--platform linux-aarch64] [--check] [NAME...]`."""

import argparse
import sys
import tempfile
from pathlib import Path

from tare import layout
from tare.base.errors import TareError, nearest_choice, print_error
from tare.images import conda, debian
from tare.images.recipe import conda_platform


def solve(file: Path, platform: str) -> list[str]:
    if not debian.read_requests(file)[0]:
        return conda.solve(file, platform)
    # Which of Debian's libraries are needed shows only beside conda's files.
    with tempfile.TemporaryDirectory() as folder:
        pins = conda.solve(file, platform, into=Path(folder))
        return pins + debian.install(file, Path(folder), platform)


def main() -> int:
    known = sorted(file.stem for file in layout.ENVS.glob("*.yaml"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", default=conda_platform(), help="default: this machine's")
    parser.add_argument("--check", action="store_true", help="solve, but write no pins")
    parser.add_argument("names", nargs="*", default=known, metavar="NAME")
    args = parser.parse_args()
    status = 0
    for name in args.names:
        try:
            if name not in known:
                raise TareError(f"there is no envs/{name}.yaml.", nearest_choice(name, known))
            pins = solve(layout.ENVS / f"{name}.yaml", args.platform)
        except TareError as error:
            print_error(error)
            status = 1
            continue
        print(f"{name}: {len(pins)} packages for {args.platform}")
        if not args.check:
            lines = [f"# Written by `python -m tare.images.pin {name}`.", *pins]
            (layout.ENVS / f"{name}.{args.platform}.pins").write_text("\n".join(lines) + "\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
