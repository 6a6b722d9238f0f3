"""Solves and installs with rattler, in a process of its own, and prints the pins.

Rattler's threads can crash the interpreter while that shuts down, so this one never does.
"""

import argparse
import asyncio
import os
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import rattler
from rattler.package_streaming import download_to_path

from tare.base.files import replace_text
from tare.base.hashing import sha256_of

# Payloads bring glibc 2.34 along, so the host's own version must not steer the solver.
_SYSTEM = {"__glibc": "2.34", "__linux": "4.18", "__unix": "0"}


async def _solve(platform: str, specs: list[str]) -> list[rattler.RepoDataRecord]:
    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _SYSTEM.items()
    ]
    channel = os.environ.get("TARE_CONDA_CHANNEL", "conda-forge")
    platforms = [rattler.Subdir(platform), rattler.Subdir("noarch")]
    solve = partial(rattler.solve, [channel], specs, platforms=platforms, virtual_packages=system)
    if all("sha256=" in spec for spec in specs):
        # An index of any age gives these packages or none, and a new one is a large download.
        stored = rattler.SourceConfig(cache_action="force-cache-only")
        with suppress(Exception):  # rattler's errors share no base class
            return await solve(gateway=rattler.Gateway(default_config=stored))
    return await solve()


def _is_intact(file: Path, sha256: str) -> bool:
    return file.is_file() and sha256_of(file) == sha256


async def _fetch(packages: list[rattler.RepoDataRecord], listing: Path) -> None:
    """The listing is written last, so one that exists is complete."""
    listing.parent.mkdir(parents=True, exist_ok=True)
    client, lines = rattler.Client.default_client(), []
    for package in packages:
        file, sha256 = listing.with_name(package.file_name), (package.sha256 or b"").hex()
        if not _is_intact(file, sha256):
            await download_to_path(client, package.url, file)
            if not _is_intact(file, sha256):
                raise ValueError(f"{file.name} does not have the channel's SHA-256 hash.")
        lines.append(f"{sha256}  {file.name}\n")
    replace_text(listing, "".join(lines))


async def _fetched(listing: Path) -> list[rattler.RepoDataRecord]:
    packages = []
    for sha256, name in map(str.split, listing.read_text().splitlines()):
        if not _is_intact(file := listing.with_name(name), sha256):
            raise ValueError(f"{file} is missing or damaged.")
        packages.append(await rattler.RepoDataRecord.from_package_archive(file.resolve()))
    return packages


def _pin(package: rattler.RepoDataRecord) -> str:
    """The hash is a comment, which stays out of the name of the payload's packages in records."""
    digest = f"  # {package.sha256.hex()}" if package.sha256 else ""
    return f"{package.name.normalized} =={package.version} {package.build}{digest}"


async def _main(args: argparse.Namespace) -> None:
    packages = await (_fetched(args.listing) if args.listing else _solve(args.platform, args.specs))
    if args.fetch:
        await _fetch(packages, args.fetch)
    if args.into:
        await rattler.install(
            packages,
            target_prefix=args.into,
            alternative_target_prefix=args.runs_at,
            execute_link_scripts=False,
            show_progress=False,
        )
    print("\n".join(sorted(map(_pin, packages))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--platform", required=True)
    parser.add_argument("--into")
    parser.add_argument("--runs-at")
    parser.add_argument("--fetch", type=Path, help="download beside this file, and list there")
    parser.add_argument("--from", type=Path, dest="listing", help="take what --fetch listed")
    parser.add_argument("specs", nargs="+")
    status = 0
    try:
        asyncio.run(_main(parser.parse_args()))
    except Exception as error:
        print(" ".join(str(error).split())[:550], file=sys.stderr)
        status = 1
    sys.stdout.flush()
    os._exit(status)
