import pytest

from support.project import ENTER, REPOSITORY, need_programs, need_user


@pytest.fixture(scope="session")
def private_network():
    """Gives a user's wrapper, under which an engine's network leaves the host's alone."""
    need_user("root")
    need_programs("ip", "iptables")
    script = REPOSITORY / "tests/runtimes/private_network.sh"
    return lambda user: ["bash", script, "bash", ENTER, user]
