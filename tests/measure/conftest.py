import pytest

from support import direct


@pytest.fixture(scope="session")
def measure():
    """Prints why a block failed, since its evidence goes with the project."""
    return lambda project: print(direct.measure(project))
