"""Getting an image ready, from a real registry."""

import gzip
import tarfile

import pytest

from support.project import need_programs
from tare.images.sample import SampleImage, write_sample
from tare.units import MIB


def test_a_sample_has_its_size_and_unlike_files_and_shrinks_to_half(tmp_path):
    digest = write_sample(SampleImage(MIB + 3, 150), tmp_path)
    (blob,) = tmp_path.glob(f"**/{digest.partition(':')[2]}/data")
    with tarfile.open(fileobj=gzip.open(blob)) as layer:
        files = [layer.extractfile(entry).read() for entry in layer if entry.isfile()]
    assert (len(set(files)), sum(map(len, files))) == (150, MIB + 3)
    assert blob.stat().st_size / MIB == pytest.approx(0.5, abs=0.05)
    assert write_sample(SampleImage(MIB + 3, 150), tmp_path / "again") == digest


@pytest.mark.slow
def test_each_runtime_pulls_with_its_own_command(project):
    need_programs("ch-image", "podman", "runc")
    runtimes = {"apptainer": "build", "charliecloud": "pull", "podman-runc": "pull"}
    case = {"benchmark": "deploy", "size": "4M", "files": 20, "rounds": 1}
    project.study(case, runtimes=runtimes)
    project.snakemake("results/test/tables/overhead.tsv")

    rows = {(row["runtime"], row["metric"]): row for row in project.table()}
    assert not any("missing" in row["flags"] for row in rows.values())
    # A .sif stays compressed, and native keeps the download beside its files.
    assert 2 <= float(rows["apptainer", "disk"]["value"]) < 3
    assert 4 <= float(rows["podman-runc", "disk"]["value"]) < 5
    assert 6 <= float(rows["podman-runc", "disk"]["native"]) < 7
    assert float(rows["charliecloud", "after_pull"]["value"]) > 0
    for runtime in runtimes:
        assert float(rows[runtime, "peak_memory"]["value"]) > 10
    pulls = [r["command"] for record in project.records() for r in record["runs"][-2:]]
    words = [word for command in pulls for word in command if word in ("build", "pull")]
    assert sorted(words) == sorted(runtimes.values())
