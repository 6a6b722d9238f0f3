"""`tare try --image` on real images, each with a planted fault.

TARE_TEST_TRIALS repeats the image that has no fault.
"""

import os
import re
import shutil

import pytest

from diagnosis import faulty
from diagnosis.faulty import OPTIMISED, blas, compile_work, sandbox
from support import own_mpi
from support.project import BIN, ME, need, need_programs
from tare.base.subprocesses import run

pytestmark = [pytest.mark.slow, pytest.mark.timed]

SECRET = "hunter2-hunter2"
# In the shell, and so on both sides.
ONE_THREAD = {"OMP_NUM_THREADS": "1"}


@pytest.fixture
def user(new_project):
    need_programs("gcc")
    need(len(os.sched_getaffinity(0)) > 1, "two CPUs")
    return new_project("tare-test" if os.geteuid() == 0 else ME)


def image_of_work(user, *flags, native_flags=OPTIMISED, libraries="", **variables):
    data, linked = user.root / "data", ["-DWITH_BLAS", blas("blas")] if libraries else []
    compile_work(user.root / "bin/work", data, *native_flags, *linked)
    compile_work(program := user.root / "app/usr/bin/work", data, *(flags or OPTIMISED), *linked)
    return sandbox(user.root / "app", program, libraries, **variables)


def diagnose(user, image, *words, options=(), **variables):
    shell = [f"{name}={value}" for name, value in variables.items()]
    shell += [f"PATH={user.root / 'bin'}:{os.defpath}", f"MY_API_TOKEN={SECRET}"]
    asked = [
        "try",
        "--image",
        image.name,
        "--set=margin=10%",
        "--blocks=6",
        "--set=rounds=1",
        *options,
        "--",
        *words,
    ]
    output = user.run("env", *shell, BIN / "tare", *asked)
    print(output)
    assert SECRET not in output
    return " ".join(output.split())


def causes_in(output):
    """Each with the overhead that its arm leaves, after the total."""
    total = re.search(r"then ([-+][\d.]+)% \[\S+ \S+ slower", output)
    assert total
    cause = r"(?:\)|\.) ([a-zA-Z ]+?): (?:(?!With ).)*?With .*?: ([-+][\d,.]+)% \[\S+ \S+ To keep"
    found = re.findall(cause, output[total.end() :])
    return float(total[1]), [(what, float(left)) for what, left in found]


def assert_cured(output, fault):
    total, causes = causes_in(output)
    assert [what for what, _ in causes][:1] == [fault]
    assert causes[0][1] < 0.2 * total


def test_reference_blas_and_the_line_to_paste(user):
    image = image_of_work(user, libraries=blas("blas").parent)
    output = diagnose(user, image, "work", "multiply", "20", **ONE_THREAD)

    assert_cured(output, "BLAS")
    assert re.search(r"the image uses reference BLAS .*?, native uses OpenBLAS \d", output)
    assert int(re.search(r"(\d+)% of the extra time is in libblas", output)[1]) > 80
    line = re.search(r"To run it so: (.*? work) multiply", output)[1]
    shown = line.replace(" work", " LD_DEBUG=bindings work multiply 1")
    pasted = user.run(*faulty.with_apptainer(user), "sh", "-c", shown)
    assert re.search(r"work .* to \S*libopenblas.*`dgemm_'", pasted)


def test_an_unoptimised_build(user):
    output = diagnose(user, image_of_work(user, "-O0"), "work", "relax", "6000", **ONE_THREAD)
    assert_cured(output, "build")
    assert "work in the image was built without optimisation" in output


@pytest.mark.alone
def test_one_thread_baked_into_the_image(user):
    # Wide vectors would end the work in a hundredth of a second.
    image = image_of_work(user, "-O2", native_flags=["-O2"], OMP_NUM_THREADS="1", APP_VERSION="3")
    # On two CPUs it costs at most 100%, which takes more pairs to tell from a stray slow run.
    options = ["--blocks=20", "--set=pairing=whole"]
    output = diagnose(user, image, "work", "spread", "20000", options=options)
    assert_cured(output, "threads")
    assert "the container has OMP_NUM_THREADS=1, native does not set OMP_NUM_THREADS" in output


@pytest.mark.alone
def test_too_many_threads(user):
    many = str(16 * len(os.sched_getaffinity(0)))
    output = diagnose(user, image_of_work(user, OMP_NUM_THREADS=many), "work", "relax", "8000")
    assert_cured(output, "threads")


def test_two_faults_of_which_one_is_a_setting_of_malloc(user):
    variables = {
        "MALLOC_MMAP_THRESHOLD_": "4096",
        "MALLOC_TOP_PAD_": "0",
        "MALLOC_TRIM_THRESHOLD_": "0",
    }
    image = image_of_work(user, libraries=blas("blas").parent, **variables)
    output = diagnose(user, image, "work", "churn", "8000", "multiply", "10", **ONE_THREAD)
    total, causes = causes_in(output)
    assert sorted(what for what, _ in causes[:2]) == ["BLAS", "malloc"]
    assert causes[1][1] < 0.2 * total


def test_a_slower_setting_of_malloc(user):
    image = image_of_work(
        user,
        GLIBC_TUNABLES="glibc.malloc.top_pad=0:glibc.malloc.trim_threshold=0:glibc.malloc.mmap_threshold=4096",
    )
    assert_cured(
        diagnose(user, image, "work", "churn", "8000", "relax", "10000", **ONE_THREAD), "malloc"
    )


def test_many_small_reads_through_squashfuse(user):
    # Apptainer would bind the project's folder, which lies under /tmp.
    data = own_mpi.PROGRAMS / "small-files"
    data.mkdir(parents=True, exist_ok=True)
    for number in range(2000):
        (data / str(number)).write_text(os.urandom(1000).hex())
    for file in ("bin/work", "app/usr/bin/work"):
        compile_work(user.root / file, data, *OPTIMISED)
    tree = sandbox(user.root / "app", user.root / "app/usr/bin/work")
    shutil.copytree(data, tree / str(data)[1:])
    output = diagnose(user, faulty.packed(user, tree), "work", "read", "30000")

    assert_cured(output, "packed image")
    assert re.search(r"spent waiting. The image is read through [\w ]*squashfuse", output)


@pytest.mark.alone
def test_mpi_forced_to_tcp(user):
    prefix, tree = own_mpi.PROGRAMS / "openmpi5", user.root / "app"
    own_mpi.install_program("openmpi5")
    paths = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    (user.root / "bin").mkdir()
    run(["gcc", faulty.SOURCES / "ping.c", *paths, "-lmpi", "-o", user.root / "bin/ping"])
    faulty.add_file(tree, "/usr/bin/ping", user.root / "bin/ping")
    forced = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
    sandbox(tree, tree / "usr/bin/ping", **forced)
    faulty.add_libraries(tree, *prefix.glob("lib/openmpi/mca_*btl*.so"), prefix / "lib/libmpi.so")
    for folder in ("etc", "share/openmpi", "share/pmix", "lib/pmix"):
        shutil.copytree(prefix / folder, tree / str(prefix)[1:] / folder)
    launcher = f"mpi: {{launcher: '{prefix}/bin/mpiexec --bind-to none -n {{ranks}}'}}"
    user.write("config/site.yaml", launcher)
    # Looking for other networks takes Open MPI a second.
    shell = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,sm"}
    output = diagnose(user, tree, "ping", "100000", options=["--set=ranks_per_node=2"], **shell)

    assert output.partition("ping: ")[2].startswith("MPI falls back to TCP in the container")
    assert_cured(output, "MPI")
    assert "the container uses TCP within a node, native uses shared memory" in output
    assert "OMPI_MCA_btl=self,tcp" in output


@pytest.mark.parametrize("trial", range(int(os.environ.get("TARE_TEST_TRIALS", "1"))))
def test_other_libraries_that_cost_nothing_are_no_cause(user, trial):
    image = image_of_work(
        user, libraries=blas("blas").parent, APP_VERSION="3", MALLOC_ARENA_MAX="8"
    )
    output = diagnose(user, image, "work", "churn", "100000", **ONE_THREAD)
    assert re.search(r"BLAS +OpenBLAS \S+ +reference BLAS", output)
    assert "To keep that" not in output
