"""balenaEngine, a fork of Docker's engine with the same command line."""

from tare.runtimes.docker import Docker
from tare.runtimes.untested import Untested


class Balena(Untested, Docker):
    name = "balena"
    program_name = "balena-engine"
    install_remedy = "ask the admin to install balenaEngine."
    staged_as = "balena"


RUNTIMES = [Balena]
