import contextlib
import subprocess
import tarfile
from importlib import metadata
from types import SimpleNamespace

import pytest

from present.planted import CASE, plant
from support.project import BIN, Project
from tare.analysis.tables import read_table
from tare.run.jobs.archive.contents import INPUT_LIMIT
from tare.run.jobs.archive.pseudonyms import Pseudonyms, names_told

PLANTED = ["zebulon", "gjoll", "qwuster", "proj4711", "yggfs", "uni-nowhere", "brunhild", "48213"]
OUTPUT = (
    "Host: {host}.hpc.uni-nowhere.de  pid: 7\nUser: qwuster\nreading /yggfs/proj4711/run 1/wing.msh"
    "\n[gjoll0999:77] mail brunhild@uni-nowhere.de\n12 MB/s\n"
)
TARGET, SITE = "results/test/archive.tar.gz", ("--config", "site=zebulon-2026", "measure=false")


def unpacked(project, folder):
    with tarfile.open(project.root / TARGET) as archive:
        archive.extractall(folder, **{"filter": "data"} if hasattr(tarfile, "data_filter") else {})
    copy = Project.__new__(Project)
    copy.root, copy.wrapper = folder / "tare-test", []
    copy.environment = {"PYTHONPATH": f"{copy.root}/workflow"}
    return copy


@pytest.fixture(scope="module")
def packed(new_project, tmp_path_factory):
    """A plain archive, and then an anonymous one from a copy of the project."""
    project, data = new_project(), tmp_path_factory.mktemp("brunhild")
    (data / "wing.msh").write_text("a mesh\n")
    (data / "notes.txt").write_text("ask qwuster\n")
    with (data / "huge.bin").open("wb") as file:
        file.truncate(INPUT_LIMIT + 1)
    project.write(
        "config/site.yaml",
        f"""# Kept by brunhild
account: proj4711
exclude: ["gjoll[0003-0004]"]
storages: {{fast: /yggfs/qwuster}}
variants: {{bound: {{runtime: apptainer, flags: --bind /yggfs/proj4711:/data}}}}
programs: {{solver: {{prefix: /yggfs/apps/solver, version: "2.1"}}}}
inputs: {{notes: {data}/notes.txt}}
""",
    )
    project.write("config/site-old.yaml", "account: proj4711\n")
    case = CASE | {"inputs": [f"{data}/wing.msh", f"{data}/huge.bin", "notes"], "storage": "fast"}
    keys = {"description": "Run by qwuster on Zebulon", "figures": {"one": "values"}}
    project.study(case, runtimes=["apptainer", "bound"], blocks=10, **keys)
    state = {"hosts": [f"gjoll{n:04}" for n in range(8, 13)], "output": OUTPUT}
    with contextlib.chdir(project.root):
        plant("zebulon-2026", overheads={"bound": 9}, words=["/home/qwuster/a", "48213"], **state)
    records = {file: file.read_bytes() for file in project.record_files()}
    project.snakemake(TARGET, *SITE)
    plain = unpacked(project, tmp_path_factory.mktemp("plain"))
    laptop = new_project().copy_from(project, "config", "results")
    laptop.snakemake(TARGET, *SITE, "anonymous=true")
    anonymous = unpacked(laptop, tmp_path_factory.mktemp("anonymous"))
    assert [file.read_bytes() for file in laptop.record_files()] == list(records.values())
    return SimpleNamespace(project=project, plain=plain, anonymous=anonymous)


def test_an_anonymous_archive_holds_none_of_the_planted_names(packed):
    files = [file for file in packed.anonymous.root.rglob("*") if file.is_file()]
    for file in files:
        content = file.read_bytes()
        if file.suffix == ".pdf":
            content += subprocess.check_output(["pdftotext", file, "-"])
        words = f"{file.relative_to(packed.anonymous.root)} {content.decode('latin-1')}".lower()
        # The digits of the user id come up by chance in numbers and hashes.
        names = [*PLANTED[:-1], f'"{PLANTED[-1]}"', str(packed.project.root).lower()]
        assert [name for name in names if name in words] == [], file
    assert all(name in packed.plain.record_files()[-1].read_text() for name in PLANTED)


def test_it_verifies_elsewhere_and_gives_the_same_table(packed):
    copy = packed.anonymous
    copy.run("sha256sum", "--check", "--quiet", "SHA256SUMS")
    assert "20 intact, 0 damaged" in copy.tare("verify")
    copy.run(BIN / "snakemake")
    copy.run("diff", "-r", "-x", ".*", "-x", "cases", "-x", "logs", "expected", "results/test")
    table = "results/test/tables/overhead.tsv"
    ours, theirs = (read_table(each.root / table) for each in (packed.project, copy))
    renamed = ["site", "hosts", "records"]
    assert ours.drop(columns=renamed).equals(theirs.drop(columns=renamed))
    assert set(ours.resampled) == {"hosts"} and "slower" in set(ours.verdict)


def test_an_archive_holds_what_a_reviewer_needs_and_names_what_it_lacks(packed):
    root, own = packed.plain.root, packed.project.root / "results/test"
    for name in ("figures/one.pdf", "paper/overhead.tex", "tables/overhead.tsv"):
        assert (root / "expected" / name).read_bytes() == (own / name).read_bytes()
    assert f"numpy=={metadata.version('numpy')}\n" in (root / "requirements.txt").read_text()
    assert "pytest" not in (root / "requirements.txt").read_text()
    assert (root / "wing.msh").read_text() == "a mesh\n"
    assert "- ./wing.msh" in (root / "config/studies/test.yaml").read_text()
    assert "notes: ./inputs/notes/notes.txt" in (root / "config/site.yaml").read_text()
    assert (root / "inputs/notes/notes.txt").exists() and not (root / "huge.bin").exists()
    lacks = (root / "REDRAW.md").read_text()
    assert "huge.bin: it has 100 MiB" in lacks and "the program solver 2.1" in lacks
    assert "notes.txt: it holds a name" in (packed.anonymous.root / "REDRAW.md").read_text()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Machine  : Linux xq17", "Machine  : Linux host1"),
        ("srun: error: xq17: task 0 on xq170", "srun: error: host1: task 0 on xq170"),
        ("Hostname: 'xq.lab.org'", "Hostname: 'host1'"),
        (r"C:\Users\ann\a.k", "dir1"),
        ("Host: vm, a vm", "Host: host1, a vm"),
        ("-L/big/lib --bind=/big/x:/scratch", "-L/dir1/dir2 --bind=/dir1/dir3:/scratch"),
        ("$WORK/xyzzy ~ann/b /tmp/xyzzy", "$WORK/dir1 ~/dir2 /tmp/dir1"),
        ("cd '/my data/run'", "cd '/dir1/dir2'"),
        ("12 MB/s, 3 ns/day (avg/stddev): 1.0/0.5 +/- 2 /usr/bin/time",) * 2,
    ],
)
def test_names_go_wherever_programs_print_them_and_units_stay(text, expected):
    names = {kind: [name] for kind, name in names_told(text)}
    assert Pseudonyms(names, ["/my data"], ()).text(text) == expected
