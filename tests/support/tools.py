"""The tools that the workflow installs, for tests that make images of their own."""

import sys
from pathlib import Path


def installed_tool(project, name):
    script = "import sys; from tare.images import conda; print(conda.install_tool(sys.argv[1]))"
    return Path(project.run(sys.executable, "-c", script, name).splitlines()[-1])
