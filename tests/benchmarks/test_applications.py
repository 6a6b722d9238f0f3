"""`imports` and `lammps`, on output that they printed, and finding a new benchmark."""

import subprocess
import sys

import pytest

from parsers.samples import LAMMPS
from tare import benchmarks
from tare.base.errors import TareError
from tare.benchmarks import catalog
from tare.benchmarks.catalog import benchmark_named
from tare.benchmarks.contract import Setting, Workload
from tare.benchmarks.parsing import ParsedRun
from tare.images.bytecode import refresh_bytecode
from tare.images.recipe import FIXED_TIME, Image
from tare.machine import NodeSize


def test_imports_gives_the_slowest_rank_and_needs_them_all(tmp_path):
    imports, workload = benchmark_named("imports"), Workload({"modules": ["slow"]}, nodes=2)
    argv = [sys.executable, *imports.command(workload, Setting(tmp_path, NodeSize())).argv[1:]]
    lines = []
    for seconds in (0.2, 0):
        (tmp_path / "slow.py").write_text(f"import time; time.sleep({seconds})")
        lines.append(subprocess.check_output(argv, cwd=tmp_path, text=True))
    readings = imports.read(workload, {"stdout": "".join(lines)}).readings
    values = {reading.metric.name: reading.value for reading in readings}
    assert values["import_time"] >= 0.2
    assert values["median_import_time"] < values["import_time"]
    assert imports.read(workload, {"stdout": lines[0]}).error == "1 of 2 ranks reported"
    with pytest.raises(TareError, match="'a-b' is no module"):
        imports.check(Workload({"modules": ["a-b"]}))


def test_lammps_needs_the_same_final_energy_on_both_sides():
    lammps = benchmark_named("lammps")
    native = lammps.read(Workload({}), {"stdout": LAMMPS, "files": {}})
    energy = native.answers["energy"]
    lammps.check_answers(native, ParsedRun(answers={"energy": energy * 1.00001}))
    with pytest.raises(TareError, match="the final energy is"):
        lammps.check_answers(native, ParsedRun(answers={"energy": energy * 1.001}))
    with pytest.raises(TareError, match="did not print"):
        lammps.check_answers(native, ParsedRun())


def test_bytecode_gets_the_images_time_unless_its_source_was_changed(tmp_path):
    (home := tmp_path / "lib/python3.12").mkdir(parents=True)
    for name in ("same", "changed"):
        (home / f"{name}.py").write_text("a = 1")
    compile_all = [sys.executable, "-m", "compileall", "--invalidation-mode=timestamp", home]
    subprocess.run(compile_all, check=True)
    (home / "changed.py").write_text("a = 100")
    refresh_bytecode(tmp_path, "loader", tmp_path)
    (kept,) = home.glob("__pycache__/*")
    assert kept.name.startswith("same.")
    assert int.from_bytes(kept.read_bytes()[8:12], "little") == FIXED_TIME


ONE_FILE = """
from tare.benchmarks.command import OwnCommand
from tare.images.recipe import Recipe

class Fresh(OwnCommand):
    name = "fresh"
    recipe = Recipe("fresh", packages=("gzip",))

BENCHMARK: OwnCommand = Fresh()
"""


def test_one_file_is_a_benchmark_with_packages_of_its_own(tmp_path, monkeypatch):
    (tmp_path / "fresh.py").write_text(ONE_FILE)
    monkeypatch.setattr(benchmarks, "__path__", [*benchmarks.__path__, str(tmp_path)])
    monkeypatch.setattr(catalog, "_FOLDER", tmp_path)
    monkeypatch.setattr(catalog, "_modules", catalog._modules.__wrapped__)
    assert catalog.benchmark_names() == ["fresh"]
    recipe = benchmark_named("fresh").recipe
    assert Image(recipe, tmp_path).pins != Image(type(recipe)("fresh"), tmp_path).pins
