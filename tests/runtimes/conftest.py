from functools import cache

import pytest

from support import direct
from support.project import ENTER, REPOSITORY, need_programs, need_user


@pytest.fixture(scope="module")
def private_network(new_project):
    """Gives a user's wrapper, under which an engine's network leaves the host's alone."""
    need_user("root")
    need_programs("ip", "iptables")
    script = REPOSITORY / "tests/runtimes/private_network.sh"

    @cache
    def wrapper(user):
        # Nothing can be downloaded from inside.
        outside = new_project(user)
        outside.study({"benchmark": "startup"}, runtimes=["apptainer"])
        direct.build(outside)
        return ["bash", script, "bash", ENTER, user]

    return wrapper
