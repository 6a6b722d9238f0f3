"""Solves and installs with rattler, in a process of its own, and prints the pins.

Rattler's threads can crash the interpreter while that shuts down, so this one never does.
"""

import argparse
import asyncio
import os
import sys

import rattler

# Payloads bring glibc 2.34 along, so the host's own version must not steer the solver.
_SYSTEM = {"__glibc": "2.34", "__linux": "4.18", "__unix": "0"}


async def _main(args: argparse.Namespace) -> None:
    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _SYSTEM.items()
    ]
    channel = os.environ.get("TARE_CONDA_CHANNEL", "conda-forge")
    platforms = [rattler.Subdir(args.platform), rattler.Subdir("noarch")]
    packages = await rattler.solve(
        [channel], args.specs, platforms=platforms, virtual_packages=system
    )
    if args.into:
        await rattler.install(
            packages,
            target_prefix=args.into,
            alternative_target_prefix=args.runs_at,
            execute_link_scripts=False,
            show_progress=False,
        )
    print("\n".join(sorted(f"{p.name.normalized} =={p.version} {p.build}" for p in packages)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--platform", required=True)
    parser.add_argument("--into")
    parser.add_argument("--runs-at")
    parser.add_argument("specs", nargs="+")
    status = 0
    try:
        asyncio.run(_main(parser.parse_args()))
    except Exception as error:  # rattler's errors share no base class
        print(" ".join(str(error).split())[:550], file=sys.stderr)
        status = 1
    sys.stdout.flush()
    os._exit(status)
