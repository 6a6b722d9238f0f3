"""A server and its client in one command, on one side's loopback."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tare.benchmarks.contract import Command
from tare.images.recipe import Program, Recipe

_FOLDER = Path(__file__).parent
SERVERS = Recipe(
    "servers",
    environment="servers",
    programs=(
        Program(_FOLDER / "serve.c"),
        Program(_FOLDER / "unprivileged.c", ("-shared", "-fPIC", "-Wl,-rpath,$ORIGIN/../lib")),
    ),
)


def served(
    server: str,
    client: str,
    programs: Sequence[str],
    files: Mapping[str, str] | None = None,
    protocol: str = "tcp",
) -> Command:
    """`server` and `client` are bash scripts that end in `exec`, and find the port in `$PORT`."""
    start = "set -eu\nulimit -n hard\n"
    return Command(
        ["bin/tare-serve", protocol, "server.sh", "client.sh"],
        # Else the native side would read the host's configuration.
        environment={"OPENSSL_CONF": "/dev/null"},
        files={
            "server.sh": f"{start}{server}\n",
            "client.sh": f"{start}{client}\n",
            **(files or {}),
        },
        programs=["bin/bash", *programs],
    )
