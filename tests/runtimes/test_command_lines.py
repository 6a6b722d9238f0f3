"""The exact command of every runtime. Programs are stand-ins that log how they were called."""

import os
import re
import shlex
import subprocess
import tarfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from tare import machine
from tare.base.errors import TareError
from tare.runtimes import apptainer, loading, podman, pyxis, shifter
from tare.runtimes.catalog import runtime_types
from tare.runtimes.contract import Launch
from tare.runtimes.qemu import host
from tare.study.factors import factors_of
from tare.study.site import RuntimeChoice

IMAGE = SimpleNamespace(
    is_as_is=False, binds=(), key="img", prefix=Path("/P"), reference="localhost/tare/img:latest"
)
STAGED = Path("/S/images/staged")
LAUNCH = Launch(Path("/W"), Path("/T"))
PROGRAMS = """apptainer singularity podman crun runc ch-run unshare docker balena-engine sarus
enroot srun shifter shifterimg podman-hpc qemu-system-x86_64"""
ENGINES = ["podman-crun", "podman-default", "podman-hpc", "docker", "docker-default", "balena"]
UNTESTED = ["sarus", "balena", "shifter"]

APPTAINER = "exec --no-mount home,cwd,tmp,hostfs,bind-paths --bind /W:/scratch --pwd /scratch"
PODMAN = (
    "podman --root=/S/podman --runroot=/S/run/s --tmpdir=/S/run/t --network-config-dir=/S/run/n "
    "--storage-driver=overlay "
    "--storage-opt=overlay.skip_mount_home=true --cgroup-manager=cgroupfs --events-backend=none "
    "--runtime={} run --rm --pull=never --log-driver=none {} LIMITS --cgroupns=host "
    "--security-opt=label=disable --volume=/W:/scratch --workdir=/scratch FLAG "
    "localhost/tare/img:latest"
)
DOCKER = (
    "{} run --rm --pull=never --log-driver=none --label=tare.stage=/S {} LIMITS --cgroupns=host "
    "--user=1000:100 --userns=host --security-opt=label=disable --entrypoint= "
    "--volume=/W:/scratch --workdir=/scratch FLAG localhost/tare-1000-img:latest"
)
PYXIS = (
    "--container-image=/S/images/staged --container-mounts=/W:/scratch "
    "--container-workdir=/scratch --no-container-mount-home FLAG"
)
AS_HOST = "--network=host --ipc=host"
PODMAN_AS_HOST = AS_HOST if Path("/dev/mqueue").is_dir() else f"{AS_HOST} --tmpfs=/dev/mqueue"
COMMANDS = {
    "control": "",
    "apptainer": f"apptainer {APPTAINER} FLAG {STAGED}",
    "apptainer-unsquash": f"apptainer {APPTAINER} --unsquash FLAG {STAGED}",
    "apptainer-sandbox": f"apptainer {APPTAINER} FLAG {STAGED}",
    "singularity": f"singularity {APPTAINER} FLAG {STAGED}",
    "singularity-oci": f"singularity {APPTAINER} FLAG --disable-cache oci-archive:{STAGED}",
    "podman-crun": PODMAN.format("crun", PODMAN_AS_HOST),
    "podman-runc": PODMAN.format("runc", PODMAN_AS_HOST),
    "podman-default": PODMAN.format("crun", ""),
    "charliecloud": f"ch-run --bind=/W:/scratch --cd=/scratch FLAG {STAGED} --",
    "charliecloud-squashfs": "ch-run --mount=/S/mnt --bind=/W:/scratch --cd=/scratch FLAG "
    f"{STAGED} --",
    "namespaces": "unshare --user --map-root-user --mount --pid --fork FLAG /P/bin/tare-contain "
    f"{STAGED} /scratch /dev /dev /sys /sys /W /scratch --",
    "docker": DOCKER.format("docker", AS_HOST),
    "docker-default": DOCKER.format("docker", ""),
    "balena": DOCKER.format("balena-engine", AS_HOST),
    "sarus": "sarus run --mount=type=bind,source=/W,destination=/tare-scratch "
    "--workdir=/tare-scratch FLAG load/library/tare-1000-img",
    "enroot": "enroot start --mount /W:/scratch FLAG staged /P/bin/env --chdir=/scratch",
    "pyxis": "srun --nodes=1 --ntasks=1 --overlap --whole --cpu-bind=none --mpi=none "
    f"--nodelist=n7 {PYXIS}",
    "shifter": "shifter --image=docker:registry.invalid/me/tare:tare-1000-img --module=none "
    "--volume=/W:/tare-scratch --workdir=/tare-scratch FLAG --",
    "podman-hpc": "podman-hpc run --rm --pull=never --label=tare.stage=/S --log-driver=none "
    f"{PODMAN_AS_HOST} LIMITS --cgroupns=host --volume=/W:/scratch --workdir=/scratch FLAG -- "
    "localhost/tare-1000-img:latest",
}


class Programs:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "log"
        for name in PROGRAMS.split():
            self.answer(name, "")

    def answer(self, name, text):
        script = f'#!/bin/sh\necho {name} "$@" >>{self.log}\necho {shlex.quote(text)}\n'
        (self.folder / name).write_text(script)
        (self.folder / name).chmod(0o755)

    def calls(self):
        return self.log.read_text().splitlines()

    def words(self, name, launch=LAUNCH):
        command = runtime_types()[name](Path("/S"), ["FLAG"]).command(IMAGE, STAGED, launch)
        return [word.replace(f"{self.folder}/", "") for word in command]


@pytest.fixture
def programs(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "sh").symlink_to("/bin/sh")
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("TARE_SHIFTER_REPOSITORY", "registry.invalid/me/tare")
    monkeypatch.setattr(os, "getuid", lambda: 1000)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setenv("SLURMD_NODENAME", "n7")
    monkeypatch.setattr(os, "getgid", lambda: 100)
    monkeypatch.setattr(apptainer, "_root_lacks_resource_capability", lambda: False)
    monkeypatch.setattr(podman, "_CGROUP_V2", tmp_path / "absent")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(machine, "host_limits", lambda: ["LIMITS"])
    return Programs(folder)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_command(programs, name):
    assert programs.words(name) == COMMANDS[name].split()


def test_the_command_of_a_virtual_machine_with_kvm(programs, monkeypatch):
    monkeypatch.setattr(host.platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(host, "kernel", lambda: Path("/K"))
    monkeypatch.setattr(host, "kvm_works", lambda qemu, memo: True)
    monkeypatch.setattr(host, "ext4_tool", lambda name: name)
    monkeypatch.setattr(machine, "node_size", lambda: machine.NodeSize(memory=1000 * 2**20))
    assert programs.words("vm")[3:] == shlex.split(
        "/W mke2fs debugfs '' qemu-system-x86_64 -accel kvm -cpu host -machine q35 -nodefaults "
        "-display none -no-reboot -kernel /K -append 'console=ttyS0 quiet panic=-1 "
        "root=/dev/nvme0n1 rootwait rw rootflags=noinit_itable init=/tare-init' -m 850M "
        f"-drive id=root,file={STAGED},format=raw,if=none,snapshot=on -device nvme,serial=tare "
        "-device nvme-ns,drive=root,nsid=1 -device nvme-ns,drive=work,nsid=2 FLAG ::"
    )
    assert not runtime_types()["vm"](Path("/S")).doubts()
    with pytest.raises(TareError, match="cannot reach the host's /opt/solver"):
        programs.words("vm", Launch(Path("/W"), Path("/T"), binds=["/opt/solver"]))


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "control"])
def test_just_the_runtimes_that_no_test_runs_are_flagged(name):
    assert ("untested" in runtime_types()[name](Path("/S")).doubts()) == (name in UNTESTED)


@pytest.mark.slow
def test_doctor_marks_them_and_says_what_is_missing(project):
    project.site(variants={"mine": {"runtime": "sarus", "binary": "/absent/sarus"}})
    report = project.tare("doctor", "mine", status=1)
    assert "does not work  (untested)\n  Cause:  /absent/sarus is not installed" in report


def test_docker_maps_no_user_under_a_rootless_daemon_or_in_the_layer(programs):
    assert "--user=1000:100" not in programs.words("docker", Launch(Path("/W"), Path("/T"), True))
    programs.answer("docker", "[name=seccomp,profile=default name=rootless]")
    assert "--user=1000:100" not in programs.words("docker")


def test_kept_variables_pass_by_name_alone(programs, monkeypatch):
    monkeypatch.setenv("LSTC_PORT", "31010")
    assert "--env=LSTC_PORT" in programs.words("docker", replace(LAUNCH, keep=["LSTC_"]))


def test_enroot_passes_on_the_variables_that_a_launcher_sets_later(programs):
    assert runtime_types()["enroot"].can_run_mpi
    words = programs.words("enroot", replace(LAUNCH, mpi=True, keep=["TARE_R", "PMI_"]))
    assert words[:5] == ["/P/bin/env", "TARE_KEEP=TARE_R PMI_", "enroot", "start", "--conf"]
    rank = {"TARE_KEEP": "TARE_R PMI_", "TARE_RANK": "1", "PMI_FD": "3", "SECRET": "x"}
    asking = ["/bin/bash", "-euc", '. "$0" && environ', words[5]]
    assert subprocess.check_output(asking, env=rank, text=True) == "TARE_RANK=1\nPMI_FD=3\n"


def test_under_pyxis_the_ranks_of_a_node_keep_their_own_numbers(programs):
    ranks = replace(LAUNCH, mpi=True, ranks_per_node=2)
    flags = runtime_types()["pyxis"](Path("/S")).srun_flags(IMAGE, STAGED, ranks)
    assert "--container-env=PMI_RANK" in flags


def test_enroots_image_has_a_home_for_root(tmp_path):
    tarfile.open(tmp_path / "rootfs.tar", "w").close()
    image = SimpleNamespace(root_filesystem=tmp_path / "rootfs.tar")
    runtime_types()["enroot"](tmp_path).stage(image, tmp_path / "staged")
    assert (tmp_path / "staged/root").is_dir()


@pytest.mark.parametrize(
    ("name", "mounted"),
    [
        ("shifter", ["/opt/mpi", "/various"]),
        ("sarus", ["/opt/mpi", "/various", "/tmp/data"]),
    ],
)
def test_shifter_and_sarus_are_asked_for_no_mount_that_they_refuse(programs, name, mounted):
    binds = ["/etc/libibverbs.d", "/opt/mpi", "/various", "/tmp/data"]
    line = " ".join(programs.words(name, replace(LAUNCH, binds=binds)))
    assert [bind for bind in binds if bind in line] == mounted
    with pytest.raises(TareError, match="mounts nothing under /var, and so not /var/data"):
        programs.words(name, replace(LAUNCH, binds=["/var/data"]))


def test_shifter_shows_a_payload_under_var_tmp_without_a_mount(programs):
    launch = replace(LAUNCH, binds=["/var/tmp/tare-0/payloads/key"])
    assert programs.words("shifter", launch) == COMMANDS["shifter"].split()


def test_sarus_gets_a_folder_of_devices_one_by_one(programs, tmp_path, monkeypatch):
    for name in ("ib/uverbs0", "ib/rdma_cm", "ib/notes"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.setattr(Path, "is_char_device", lambda path: path.name != "notes")
    words = programs.words("sarus", replace(LAUNCH, devices=[str(tmp_path / "ib"), "/dev/null"]))
    devices = [tmp_path / "ib/rdma_cm", tmp_path / "ib/uverbs0", "/dev/null"]
    assert [word for word in words if "--device" in word] == [f"--device={d}" for d in devices]


@pytest.mark.parametrize(
    ("on_host", "inside"), [("2", "0"), ("3,1,5", "1,0,2"), ("10,9", "1,0"), ("GPU-a", "GPU-a")]
)
def test_sarus_numbers_the_chosen_gpus_anew(on_host, inside):
    assert runtime_types()["sarus"](Path("/S")).gpu_numbers(on_host) == inside
    assert runtime_types()["apptainer"](Path("/S")).gpu_numbers(on_host) == on_host


def test_under_mpi_pyxis_is_only_flags_of_the_launchers_srun(programs):
    launch = Launch(Path("/W"), Path("/T"), mpi=True)
    pyxis = runtime_types()["pyxis"](Path("/S"), ["FLAG"])
    assert pyxis.command(IMAGE, STAGED, launch) == []
    assert pyxis.srun_flags(IMAGE, STAGED, launch) == PYXIS.split()


def test_pyxis_needs_its_plug_in_and_a_job(programs, monkeypatch):
    pyxis = runtime_types()["pyxis"](Path("/S"))
    programs.answer("enroot", "3.5.0")
    with pytest.raises(TareError, match="no option --container-image"):
        pyxis.version()
    programs.answer("srun", "  --container-image=PATH")
    assert pyxis.version() == "enroot 3.5.0"
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    with pytest.raises(TareError, match="only inside a Slurm job"):
        pyxis.prepare()


def test_podman_hpc_has_no_seccomp_filter_to_take_away():
    def arms(name):
        return [arm.name for _, arm in factors_of(RuntimeChoice(name, name))]

    assert "podman-crun+no-seccomp" in arms("podman-crun")
    assert "podman-hpc+no-seccomp" not in arms("podman-hpc")


def test_a_sites_own_singularity_is_named_and_gets_no_option_of_apptainer(programs):
    programs.answer("singularity", "singularity-ce version 4.1.2")
    assert runtime_types()["singularity"](Path("/S")).version() == "singularity-ce 4.1.2"
    ranks = Launch(Path("/W"), Path("/T"), mpi=True, ranks_per_node=2)
    assert "--sharens" not in programs.words("singularity", ranks)


def test_shifter_pushes_nowhere_unless_told_where(programs, monkeypatch):
    monkeypatch.delenv("TARE_SHIFTER_REPOSITORY")
    with pytest.raises(TareError, match="set TARE_SHIFTER_REPOSITORY"):
        runtime_types()["shifter"](Path("/S")).stage(IMAGE, STAGED)


NAME = "localhost/tare-1000-img:latest"
LOADS = {
    "sarus": [
        "skopeo docker-archive:image.tar:tare-1000-img",
        "sarus load ARCHIVE tare-1000-img",
        "sarus rmi load/library/tare-1000-img",
    ],
    "balena": [
        f"skopeo docker-archive:image.tar:{NAME}",
        "balena-engine load --quiet --input=ARCHIVE",
        "balena-engine ps --all --quiet --filter=label=tare.stage=STAGE",
        f"balena-engine rmi {NAME}",
    ],
    "podman-hpc": [
        f"skopeo docker-archive:image.tar:{NAME}",
        "podman-hpc load --input=ARCHIVE",
        f"podman-hpc migrate {NAME}",
        f"podman-hpc rmi {NAME}",
        f"podman-hpc run -- {NAME} /P/bin/true",
        f"podman-hpc rmsqi {NAME}",
    ],
    "shifter": [
        "skopeo docker://registry.invalid/me/tare:tare-1000-img",
        "shifterimg pull docker:registry.invalid/me/tare:tare-1000-img",
    ],
}


@pytest.fixture
def folders(programs, tmp_path, monkeypatch):
    """Those in which skopeo was to copy the image."""
    folders = []

    def copy_image(image, destination, folder):
        folders.append(folder)
        programs.log.write_text(f"skopeo {destination}\n")

    for module in (loading, shifter):
        monkeypatch.setattr(module, "copy_image", copy_image)
    for folder in ("tmp", "images"):
        (tmp_path / folder).mkdir()
    return folders


def test_a_pull_that_fails_with_status_0_is_noticed(programs, folders, tmp_path):
    programs.answer("shifterimg", "Pulling x, status: PULLING\rPulling x, status: FAILURE")
    with pytest.raises(TareError, match=r"did not pull .*FAILURE"):
        runtime_types()["shifter"](tmp_path).stage(IMAGE, tmp_path / "staged")
    assert not (tmp_path / "staged").exists()


def test_a_migration_that_fails_with_status_0_is_noticed_and_undone(programs, folders, tmp_path):
    with (programs.folder / "podman-hpc").open("a") as script:
        script.write("case $1 in migrate) echo Squash Failed >&2 ;; run) exit 125 ;; esac\n")
    with pytest.raises(TareError, match="migrated does not start: Squash Failed"):
        runtime_types()["podman-hpc"](tmp_path).stage(IMAGE, tmp_path / "staged")
    assert programs.calls()[-1] == f"podman-hpc rmsqi {NAME}"
    assert not (tmp_path / "staged").exists()


@pytest.mark.parametrize("name", LOADS)
def test_loading_and_clearing_an_image(programs, folders, tmp_path, name):
    programs.answer("shifterimg", "Pulling Image: x, status: READY")
    runtime = runtime_types()[name](tmp_path)

    runtime.stage(IMAGE, tmp_path / f"images/{runtime.staged_as}-img")
    runtime.clear()

    calls = (call.replace(f"{folders[0]}/image.tar", "ARCHIVE") for call in programs.calls())
    calls = (re.sub(" run .* -- ", " run -- ", call) for call in calls)
    assert [call.replace(str(tmp_path), "STAGE") for call in calls] == LOADS[name]


AMD = "--device=/dev/kfd --device=/dev/dri"
LINKS = "--volume=/S/gpu:/host-gpu"
GPU_WORDS = {
    "apptainer": ("--nv", "--rocm"),
    "singularity": ("--nv", "--rocm"),
    "podman-crun": (f"--device=nvidia.com/gpu=all {LINKS}", f"{AMD} --group-add=keep-groups"),
    "docker": (f"--gpus=all {LINKS}", f"--group-add=44 {AMD}"),
    "podman-hpc": ("--gpu", None),
    "shifter": ("--module=gpu", None),
    # Their GPUs come from injected files, or from hooks that read variables.
    **dict.fromkeys(["charliecloud", "enroot", "pyxis", "sarus"], ("", "")),
}


@pytest.mark.parametrize("name", GPU_WORDS)
def test_the_words_that_gpus_add(programs, monkeypatch, name):
    monkeypatch.setattr(os, "getgroups", lambda: [44])
    for vendor, expected in zip(("nvidia", "amd"), GPU_WORDS[name], strict=True):
        launch = replace(LAUNCH, gpu=vendor)
        if expected is None:
            with pytest.raises(TareError, match="no way to pass AMD GPUs"):
                programs.words(name, launch)
        else:
            added = [w for w in programs.words(name, launch) if w not in COMMANDS[name].split()]
            assert added == expected.split()


@pytest.mark.parametrize("controllers", ["[cpu memory]", "[cpu memory pids]"])
def test_podman_lifts_the_process_limit_only_where_it_may(programs, monkeypatch, controllers):
    monkeypatch.setattr(podman, "_CGROUP_V2", programs.folder)
    programs.answer("podman", controllers)
    assert "--pids-limit=-1" not in programs.words("podman-runc")
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    assert ("--pids-limit=-1" in programs.words("podman-crun")) == ("pids" in controllers)


@pytest.mark.parametrize("name", ENGINES)
def test_an_engine_shows_the_witness_the_hosts_cgroups(programs, name):
    assert "--cgroupns=host" in programs.words(name)


def test_enroot_packs_the_image_for_pyxis(programs, tmp_path, monkeypatch):
    monkeypatch.setattr(pyxis, "unpack_for_enroot", lambda image, target: target.mkdir())
    (tmp_path / "tmp").mkdir()
    script = f'#!/bin/sh\ncd "$ENROOT_DATA_PATH/$4" && echo enroot "$@" >>{programs.log}\n'
    (programs.folder / "enroot").write_text(script)
    programs.answer("mksquashfs", "")
    runtime_types()["pyxis"](tmp_path).stage(IMAGE, STAGED)
    assert programs.calls() == [f"enroot export --output {STAGED} root"]


@pytest.mark.parametrize("offered", ["--force", "--mksquashfs-args string"])
def test_apptainer_is_asked_how_it_can_build(programs, tmp_path, offered):
    programs.answer("apptainer", offered)
    image = SimpleNamespace(given_sif=None, given_archive=None, oci_archive=tmp_path / "image.tar")
    runtime_types()["apptainer"](tmp_path).convert(image, tmp_path / "image.sif")
    assert ("--mksquashfs-args" in programs.calls()[-1]) == ("mksquashfs" in offered)


@pytest.mark.parametrize(("name", "program"), [("podman-crun", "crun"), ("enroot", "enroot")])
def test_a_version_is_told_without_a_login_session(programs, monkeypatch, name, program):
    monkeypatch.setenv("XDG_RUNTIME_DIR", "/run/user/gone")
    (programs.folder / program).write_text('#!/bin/sh\ncd "$XDG_RUNTIME_DIR" && echo 1.21\n')
    assert runtime_types()[name](Path("/S")).version().endswith("1.21")


def test_ranks_keep_their_user_without_a_new_option_of_unshare(programs):
    launch = replace(LAUNCH, mpi=True, keeps_uid=True)
    assert programs.words("namespaces", launch)[:4] == [
        *("unshare", "FLAG", "/P/bin/tare-contain", "--keep-uid")
    ]
    mapped = "--uidmap=1000:0:1 --gidmap=100:0:1 --user=1000:100"
    assert mapped in " ".join(programs.words("podman-hpc", launch))


@pytest.mark.parametrize(
    ("name", "version", "setuid", "leaves_setuid_mode"),
    [
        ("apptainer", "apptainer version 1.1.9", 1, True),
        ("apptainer", "apptainer version 1.2.5-1.el8", 1, True),
        ("apptainer", "apptainer version 1.2.5", 0, False),
        ("apptainer", "apptainer version 1.3.0", 1, False),
        ("apptainer", "apptainer version 1.10.0", 1, False),
        ("singularity", "singularity-ce version 4.1.5", 1, True),
    ],
)
def test_a_setuid_installation_that_refuses_a_folder_as_the_layer(
    programs, name, version, setuid, leaves_setuid_mode
):
    programs.answer(name, f"{version}\n{name.upper()}_SUID_INSTALL={setuid}")
    words = " ".join(programs.words(name, replace(LAUNCH, layer=True)))
    assert ("--userns --overlay /T" in words) == leaves_setuid_mode
    assert "--userns" not in programs.words(name)
