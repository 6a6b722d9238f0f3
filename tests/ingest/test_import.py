"""From job logs, through `tare import`, to the overhead table."""

import json
from pathlib import Path

import pytest

from parsers.samples import (
    GROMACS,
    IOR,
    LAMMPS,
    LSDYNA,
    OSU,
    STREAM,
    SYSBENCH,
    SYSBENCH_0_4,
    fio_report,
)
from support.shared import SHARED, need_shared
from tare.analysis.overhead import overhead_table
from tare.analysis.rows.frames import frames
from tare.analysis.rows.imported import imported_rows
from tare.analysis.tables import COMPARISON_COLUMNS
from tare.base.columns import MEASUREMENT_COLUMNS
from tare.base.errors import TareError
from tare.cli import main
from tare.records.progress import ImportedProgress

# Sweeps over many files, which `make check` has no time for.
pytestmark = pytest.mark.slow

PATHAK = SHARED / "corpus" / "pathak2026"
RUNTIMES = ("apptainer", "charliecloud", "podman")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def import_files(runtime, paths, site="lab"):
    return main(["import", "--site", site, "--runtime", runtime, *map(str, paths)])


def import_texts(runtime, *texts):
    """Each text as a job of its own."""
    paths = [Path(f"{runtime}-{number}.out") for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(f"job {path}\n{text}")
    return import_files(runtime, paths)


def records():
    return sorted(Path("results/raw/lab/imported").glob("*.json"))


def tables(paths=None):
    made = frames(imported_rows(ImportedProgress(paths or records()), 2.0))
    return made["measurements"], made["comparisons"]


def overhead(metric):
    table = overhead_table(*tables())
    return table[(table["metric"] == metric) & table["primary"]]


def test_the_same_content_is_stored_once():
    Path("a.out").write_text(OSU)
    Path("b.out").write_bytes((OSU + "\n").replace("\n", " \r\n").encode("utf-16"))
    assert import_files("native", ["a.out", "b.out", "a.out"]) == 0
    (path,) = records()
    stored = path.read_bytes()
    assert import_files("Native", ["b.out"]) == 0
    assert records() == [path]
    assert path.read_bytes() == stored
    assert {"kind": "imported", "runtime": "native", "text": OSU}.items() <= json.loads(
        stored
    ).items()


def test_a_second_runtime_for_one_job_is_refused_before_anything_is_stored(capsys):
    Path("a.out").write_text(OSU)
    Path("new.out").write_text(STREAM)
    import_files("native", ["a.out"])
    assert import_files("podman", ["new.out", "a.out"]) == 2
    assert "already imported as runtime 'native'" in capsys.readouterr().err
    assert len(records()) == 1


@pytest.mark.parametrize(("site", "runtime"), [("../up", "native"), ("lab", "=1+1"), ("", "x")])
def test_bad_names_are_refused(site, runtime, capsys):
    Path("a.out").write_text(OSU)
    assert import_files(runtime, ["a.out"], site) == 2
    assert "cannot be a" in capsys.readouterr().err
    assert not Path("results").exists()


def test_a_file_without_a_benchmark_is_named_and_not_stored(capsys):
    assert import_texts("native", "nothing here") == 2
    assert import_texts("native", "nothing here", OSU) == 0
    assert capsys.readouterr().err.count("native-0.out: skipped") == 2
    assert len(records()) == 1


def test_a_folder_that_cannot_be_made(capsys):
    Path("results").write_text("a file is in the way")
    assert import_texts("native", OSU) == 2
    assert "cannot write" in capsys.readouterr().err


def test_a_foreign_record_is_refused():
    import_texts("native", OSU)
    other = Path("other.json")
    other.write_text(json.dumps(json.loads(records()[0].read_text()) | {"kind": "paired"}))
    with pytest.raises(TareError, match="not the record of an imported log"):
        tables([other])


def test_native_jobs_are_repeated_under_each_runtime():
    import_texts("native", STREAM + STREAM)
    import_texts("podman", STREAM)
    import_texts("sarus", STREAM)
    measurements, comparisons = tables()
    assert set(MEASUREMENT_COLUMNS) <= set(measurements.columns)
    assert set(COMPARISON_COLUMNS) <= set(comparisons.columns)
    triad = measurements[measurements["primary"]]
    assert triad[["runtime", "side", "round", "metric", "margin"]].values.tolist() == [
        [runtime, side, number, "triad", 2.0]
        for runtime in ("podman", "sarus")
        for side, number in (("native", 1), ("native", 2), ("runtime", 1))
    ]
    assert triad["block"].nunique() == 3
    assert not measurements["paired"].any()
    assert measurements[measurements["scale"] == "descriptive"]["margin"].isna().all()


def test_five_jobs_a_side_get_an_interval_and_a_verdict():
    native, podman = [1.20, 1.22, 1.19, 1.21, 1.23], [1.40, 1.44, 1.41, 1.39, 1.42]
    for runtime, times in (("native", native), ("podman", podman)):
        import_texts(runtime, *(OSU.replace("1.25", f"{time:.2f}") for time in times))
    row = overhead("latency").set_index("point").loc["size=1"]
    assert (row["n"], row["verdict"]) == (5, "slower")
    assert row["overhead_pct"] == pytest.approx(100 * (sum(podman) / sum(native) - 1), rel=1e-4)


def test_units_are_converted_to_natives():
    import_texts("native", STREAM)
    import_texts("podman", STREAM.replace("MB/s", "GB/s").replace("13521.1", "13.5211"))
    (row,) = overhead("triad").itertuples()
    assert (row.unit, row.value) == ("MB/s", pytest.approx(13333.33))


@pytest.mark.parametrize(
    ("native", "other", "why"),
    [
        (IOR, IOR.replace(": 32 MiB", ": 8 GiB"), "data volume 8 GiB against native's 32 MiB"),
        (IOR, IOR.replace(" -e ", " -E "), "adds the options -E and lacks the options -e"),
        (STREAM, STREAM.replace("counted = 2", "counted = 8"), "threads 8 against native's 2"),
        (fio_report(), fio_report(direct="1"), "adds the options direct=1"),
        (OSU, STREAM, "no native job of this test is imported"),
    ],
    ids=["volume", "options", "threads", "fio", "program"],
)
def test_other_work_is_not_compared(native, other, why, capsys):
    import_texts("native", native)
    import_texts("podman", other)
    assert f"not compared: {why}\n" in capsys.readouterr().out
    table = overhead_table(*tables())
    assert table["overhead_pct"].isna().all()
    assert table["flags"].str.contains("not-compared").all()
    assert set(table[table["runtime"] == "podman"]["note"]) == {f"not compared: {why}"}


@pytest.mark.parametrize(
    ("other", "flags"),
    [
        (IOR.replace("/scratch/file", "/mnt/x").replace("-w -r", "-rw"), "unpaired"),
        (IOR.replace("4.0.0", "3.3.0"), "different-version,unpaired"),
        (IOR.replace("api ", ""), "unknown-settings,unpaired"),
    ],
    ids=["paths", "version", "untold"],
)
def test_the_same_work_is_compared(other, flags):
    import_texts("native", IOR)
    import_texts("podman", other)
    (row,) = overhead("write_bw").itertuples()
    assert (row.overhead_pct, row.flags) == (0, flags)


def gromacs_with(*lines):
    return GROMACS.replace("There are", "\n".join([*lines, "There are"]))


@pytest.mark.parametrize(
    ("native", "other", "note"),
    [
        (
            gromacs_with("On host n1 2 GPUs auto-selected for this run."),
            GROMACS,
            "GPU use: none against native's 2 GPUs",
        ),
        (
            gromacs_with(
                "1 GPU selected for this run.", "PME tasks will do all aspects on the GPU"
            ),
            gromacs_with("1 GPU selected for this run."),
            "work on the GPU: short-range forces against native's short-range forces + PME",
        ),
        (
            gromacs_with("Precision:  mixed", "SIMD instructions:  AVX_512"),
            gromacs_with("Precision:  double", "SIMD instructions:  SSE2"),
            "SIMD level: SSE2 against native's AVX_512; precision: double against native's mixed",
        ),
        (
            LAMMPS,
            LAMMPS.replace("cut/omp", "cut"),
            "accelerator package: none against native's OPENMP",
        ),
        (LSDYNA, LSDYNA.replace("mpp s", "hyb s"), "parallel mode: hyb against native's mpp"),
        (OSU.replace("MPI Lat", "MPI-CUDA Lat"), OSU, "GPU support: none against native's CUDA"),
        (
            "[0] MPI startup(): libfabric provider: mlx\n" + OSU,
            "[0] MPI startup(): libfabric provider: tcp\n" + OSU,
            "MPI provider: tcp against native's mlx",
        ),
        (
            IOR.replace("Options:", "FS : 727.6 TiB   Used FS: 48.9%\nOptions:"),
            IOR.replace("Options:", "FS : 64.0 GiB   Used FS: 1.0%\nOptions:"),
            "file system size: 64 GiB against native's 730 TiB",
        ),
    ],
    ids=["gpu", "offload", "build", "lammps", "lsdyna", "osu", "fabric", "ior"],
)
def test_a_difference_that_changes_speed_is_flagged_and_named(native, other, note, capsys):
    import_texts("native", native)
    import_texts("podman", other)
    assert note in capsys.readouterr().out
    table = overhead_table(*tables())
    assert table["flags"].str.contains("different-setup").all()
    assert all(note in each for each in table["note"])
    assert table["overhead_pct"].notna().any()


def test_a_difference_among_natives_own_jobs_is_named_too():
    import_texts("native", GROMACS, gromacs_with("1 GPU selected for this run."))
    import_texts("podman", GROMACS)
    assert overhead("performance")["note"].item() == "GPU use: none against native's 1 GPU or none"


@pytest.mark.parametrize(("energy", "is_flagged"), [("-4.5274170", False), ("-3.9", True)])
def test_another_final_energy_is_flagged(energy, is_flagged):
    import_texts("native", LAMMPS)
    import_texts("podman", LAMMPS.replace("-4.5274163", energy))
    assert ("different-answer" in overhead("loop_time")["flags"].item()) == is_flagged


def test_the_name_of_fios_only_job_does_not_matter():
    import_texts("native", fio_report("bare"))
    import_texts("podman", fio_report("boxed"))
    assert overhead("write_bw")["overhead_pct"].tolist() == [0]


def test_failed_jobs_are_counted():
    import_texts("native", IOR, IOR)
    import_texts("podman", IOR, IOR.partition("Options")[0])
    (row,) = overhead("write_bw").itertuples()
    assert (row.n, row.n_planned, row.n_failed) == (1, 2, 1)
    assert "failed-runs" in row.flags
    assert "cut off" in row.note


@pytest.mark.parametrize("limit", ["Time limit exceeded, exiting...\n", ""], ids=["both", "one"])
def test_a_run_of_a_set_time_is_judged_by_its_rate(limit):
    import_texts("native", SYSBENCH_0_4.replace("Time limit exceeded, exiting...\n", limit))
    import_texts("podman", SYSBENCH_0_4.replace("5000", "4000"))
    assert overhead("cpu_events_per_second")["overhead_pct"].tolist() == [pytest.approx(25)]
    table = overhead_table(*tables()).set_index("metric")
    assert table.loc["cpu_total_time", "verdict"] == "descriptive"


def test_runs_of_a_set_number_of_events_are_judged_by_their_time(capsys):
    whole = SYSBENCH_0_4.replace("Time limit exceeded", "")
    import_texts("native", whole)
    import_texts("podman", whole.replace("10.0000s", "11.0000s"))
    assert overhead("cpu_total_time")["overhead_pct"].tolist() == [pytest.approx(10)]
    import_texts("sarus", whole.replace("5000", "10000"))
    assert "not compared: events 10000 against native's 5000" in capsys.readouterr().out


def oltp(read, write, retries, title):
    counts = f"read: {read}\n write: {write}\n other: 2000\n transactions: 1000 (500.00 per sec.)"
    report = f"{title}:\n queries performed:\n {counts}\n {retries} (0.00 per sec.)\n"
    return SYSBENCH.replace("Prime numbers limit: 5000\nCPU speed:\n", report)


@pytest.mark.parametrize(
    ("title", "retries"),
    [("SQL statistics", "ignored errors"), ("OLTP test statistics", "deadlocks")],
)
def test_only_the_same_mix_of_queries_is_compared(title, retries, capsys):
    import_texts("native", oltp(14000, 4000, f"{retries}: 0", title))
    import_texts("podman", oltp(14700, 4100, f"{retries}: 50", title))
    assert "not compared" not in capsys.readouterr().out
    import_texts("sarus", oltp(14000, 0, f"{retries}: 0", title))
    assert "not compared: mix of queries about 14.0 reads, 0.0 writes" in capsys.readouterr().out


def import_pathak():
    need_shared("corpus/pathak2026")
    assert import_files("native", PATHAK.glob("slurm_*/*.out")) == 0
    for runtime in RUNTIMES:
        assert import_files(runtime, PATHAK.glob(f"{runtime}_*/*.out")) == 0


def test_pathak2026_reads_alike_and_claims_nothing():
    import_pathak()
    reads = overhead("read_bw")
    assert tuple(reads["runtime"]) == RUNTIMES
    assert (reads["overhead_pct"].abs() < 0.2).all()
    assert set(reads["flags"]) == {"different-version,unpaired"}
    table = overhead_table(*tables())
    assert set(table["verdict"]) == {"too-few", "withheld", "descriptive"}
    assert table["ci_low"].isna().all()


@pytest.mark.parametrize(
    ("runtime", "job", "why"),
    [
        ("apptainer", 305, "data volume 8 GiB against native's 2 GiB"),
        ("charliecloud", 306, "data volume 8 GiB against native's 2 GiB"),
        ("podman", 224, "ranks 4 against native's 8, nodes 1 against native's 2"),
    ],
)
def test_pathak2026_superseded_jobs_stay_apart(runtime, job, why):
    import_pathak()
    assert import_files(runtime, PATHAK.glob(f"superseded/*_{job}.out")) == 0
    reads = overhead("read_bw")
    (apart,) = reads[reads["overhead_pct"].isna()].itertuples()
    assert "not-compared" in apart.flags
    assert why in apart.note
    assert (reads["overhead_pct"].abs() < 0.2).sum() == 3
