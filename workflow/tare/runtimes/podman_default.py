"""Podman with the engine's own network, IPC namespace and small /dev/shm."""

from collections.abc import Mapping
from typing import ClassVar

from tare.runtimes.podman import PodmanCrun


class PodmanDefault(PodmanCrun):
    name = "podman-default"
    # Ranks in networks of their own cannot reach each other.
    can_run_mpi = False
    remedies: ClassVar[Mapping[str, str]] = {
        r"slirp4netns|\bpasta\b": "ask the admin for slirp4netns (from Podman 5: passt) and for "
        "access to /dev/net/tun, or use podman-crun, which has the host's network.",
        r"iptables|netavark|\bCNI\b": "install iptables and Podman's network backend, or use "
        "podman-crun, which has the host's network.",
        **PodmanCrun.remedies,
    }

    def isolation_flags(self) -> list[str]:
        return []


RUNTIMES = [PodmanDefault]
