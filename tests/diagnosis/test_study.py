"""A study of the user's image, with `launch: site` and `explain: true`."""

import pytest

from diagnosis.faulty import OPTIMISED, blas, compile_work, sandbox
from support.project import need_programs

pytestmark = [pytest.mark.slow, pytest.mark.timed]

IN_THE_SHELL, IN_THE_IMAGE = "shell-secret-1234", "image-secret-5678"


def test_the_first_block_chooses_the_arms_and_no_record_keeps_a_secret(project):
    need_programs("gcc")
    for file in ("bin/work", "app/usr/bin/work"):
        compile_work(project.root / file, "", *OPTIMISED, "-DWITH_BLAS", blas("blas"))
    tree = project.root / "app"
    variables = {"HF_TOKEN": IN_THE_IMAGE, "OPENBLAS_NUM_THREADS": "1"}
    sandbox(tree, tree / "usr/bin/work", blas("blas").parent, **variables)
    project.environment |= {"DB_PASSWORD": IN_THE_SHELL, "OPENBLAS_NUM_THREADS": "1"}
    case = {"benchmark": "command", "name": "app", "program": "app", "rounds": 1, "explain": True}
    project.study(
        {**case, "command": ["sh", "-c", "env && work multiply 30"], "margin": "50%"},
        runtimes=["apptainer-sandbox"],
        programs={"app": {"image": "app", "as_is": True, "prefix": "/bin/sh"}},
        launch="site",
    )
    project.environment["PATH"] = f"{project.root / 'bin'}:/usr/bin:/bin"
    project.snakemake("results/test/report.html")

    records = {each["spec"]["runtime"]["name"]: each for each in project.records()}
    assert [name for name in records if "change" in name] == ["apptainer-sandbox+change-1"]
    assert (
        "libopenblas" in records["apptainer-sandbox+change-1"]["change"]["variables"]["LD_PRELOAD"]
    )
    parts = {row["factor"]: row for row in project.table("explanation")}
    assert float(parts["BLAS"]["left"]) < 0.2 * float(parts["total"]["overhead_pct"])

    own = [r for r in project.table("differences") if r["runtime"] == "apptainer-sandbox"]
    seen = {row["what"]: (row["native"], row["value"]) for row in own}
    assert [side.split(" ")[0] for side in seen["BLAS"]] == ["OpenBLAS", "reference"]
    assert not [what for what in seen if "THREADS" in what]
    assert seen["variable HF_TOKEN"] == ("unset", "(set)")
    # On a busy host, a run mostly waits for a CPU.
    running = [row for row in project.table("time_spent") if row["where"] != "waiting"]
    spent = max(running, key=lambda row: float(row["value"]))
    assert (spent["where"], float(spent["native"])) == ("libblas.so.3", 0)
    assert "Where the time went" in (project.root / "results/test/report.html").read_text()

    printed = records["apptainer-sandbox"]["runs"][-1]["stdout"]
    assert "DB_PASSWORD=[hidden]" in printed
    texts = [
        f.read_bytes().decode("latin-1") for f in project.root.glob("results/**/*.*") if f.is_file()
    ]
    assert not any(secret in text for text in texts for secret in (IN_THE_SHELL, IN_THE_IMAGE))
    assert project.planned_jobs() == 0
