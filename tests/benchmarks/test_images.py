"""What an image depends on."""

import pytest

from support.project import PROGRAMS, need_programs


@pytest.mark.slow
def test_new_binds_reach_read_only_images_and_build_nothing(project):
    need_programs("ch-run")
    folder, file = PROGRAMS / "bound/folder", PROGRAMS / "bound/file"
    folder.mkdir(parents=True, exist_ok=True)
    file.write_text("bound\n")
    case = {"benchmark": "command", "command": ["cat", str(file)], "rounds": 1}
    project.study(case, runtimes=["charliecloud", "namespaces"])
    project.snakemake("images")
    project.site(binds=[str(folder), str(file)])
    assert "rule payload:" not in project.snakemake("results/test/tables/overhead.tsv")
    assert [record["runs"][-1]["stdout"] for record in project.records()] == ["bound\n"] * 2
