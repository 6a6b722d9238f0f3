"""What Podman, Docker and their kin have in common."""

from tare import machine


def parity_flags() -> list[str]:
    """On cgroup v2 an engine's cgroup namespace would hide that the container has left the job."""
    return [*machine.host_limits(), "--cgroupns=host"]
