"""Real blocks without Snakemake, which would cost ten seconds a call."""

import pytest

from support.project import BIN

_MEASURE = """
from tare.errors import TareError
from tare.building import convert, ensure_image
from tare.measure.driver import measure_block
from tare.store.evidence import store_evidence
from tare.study.load import load_plan

for block in load_plan({"study": "test"}).blocks:
    comparison, content = block.comparison, {}
    runtime, image = comparison.runtime.on(comparison.site), comparison.image
    ensure_image(image)
    runtime.install()
    if runtime.converted_file and not image.file(runtime.converted_file).exists():
        convert(runtime, image)
    try:
        measure_block(block, content)
    except TareError as error:
        store_evidence(block, error, content)
        print(block, error)
"""


@pytest.fixture(scope="session")
def measure():
    """Measures a project's study in one process, as a batch does.

    Why a block failed is printed, since its evidence goes with the project.
    """
    return lambda project: print(project.run(BIN / "python", "-c", _MEASURE))
