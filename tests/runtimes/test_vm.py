"""The virtual machine really boots, with KVM or emulated."""

import os
import sys

import pytest

from support.project import ME, need_programs
from tare.base.errors import TareError
from tare.runtimes.qemu import boot, host

# Runs a shell script in the image that the study staged, through the runtime's own command.
IN_GUEST = """
import subprocess, sys
from pathlib import Path
from tare.study.trial import trial_image
from tare.measure.stage import staged_path
from tare.runtimes.contract import Launch
from tare.runtimes.vm import VirtualMachine
from tare.study.site import Site

site, scratch = Site(), Path("work").absolute()
vm, image = VirtualMachine(site.stage_folder), trial_image(site)
scratch.mkdir()
(scratch / "input, one").write_text("given")
prefix = vm.command(image, staged_path(vm, image), Launch(scratch, scratch, keep=["LSTC_"]))
enter = [image.prefix / "bin/tare-enter", "--keep", "LSTC_", f"PATH={image.prefix}/bin"]
shell = ["/bin/sh", "-c", sys.argv[2], "sh", "a 'b'\\n", ""]
words = [*enter, "TARE_CPUS=" + sys.argv[1], "--", *shell]
with open("out", "w") as out, open("err", "w") as err:
    sys.exit(subprocess.run([*prefix, *words], stdout=out, stderr=err).returncode)
"""


@pytest.fixture(scope="module")
def measured(new_project):
    need_programs(host.board().program)
    project = new_project("tare-test" if ME == "root" else ME)
    project.study({"benchmark": "startup", "rounds": 1}, runtimes=["vm"])
    project.snakemake("results/test/tables/overhead.tsv")
    return project


@pytest.mark.slow
def test_the_guest_runs_the_same_files_on_another_kernel(measured):
    (record,) = measured.records()
    (native,), (guest,) = record["witness"]["native"], record["witness"]["runtime"]
    assert guest["boot"] != native["boot"]
    assert guest["sha256.lib/libc.so.6"] == native["sha256.lib/libc.so.6"]
    assert "vmlinu" in record["software"]["runtime_version"]


@pytest.mark.slow
def test_a_guest_gives_only_its_total_and_emulation_no_overhead(measured):
    (record,) = measured.records()
    rows = [row for row in measured.table("measurements") if row["side"] == "runtime"]
    assert {row["metric"] for row in rows} == {"total"}
    is_emulated = "tcg" in next(r for r in record["runs"] if r["side"] == "runtime")["command"]
    (total,) = [row for row in measured.table() if row["metric"] == "total"]
    assert ("emulated" in total["flags"]) == is_emulated
    assert (total["verdict"] == "descriptive") == is_emulated


@pytest.mark.slow
def test_words_files_streams_and_exit_code_pass_through(measured):
    script = (
        'printf "[%s]" "$@" $TARE_CPUS $LSTC_PORT $(nproc); echo complaint >&2; mkdir deep;'
        'cp "input, one" deep/md.log; head -c 2M /dev/zero >bulk; seq 400000 >long.log; exit 7'
    )
    measured.environment["LSTC_PORT"] = "31010"
    measured.run(sys.executable, "-c", IN_GUEST, max(os.sched_getaffinity(0)), script, status=7)

    work = measured.root / "work"
    assert (measured.root / "out").read_text() == "[a 'b'\n][][0][31010][1]"
    assert (measured.root / "err").read_text() == "complaint\n"
    assert (work / "deep/md.log").read_text() == "given"
    assert (work / "long.log").read_text().endswith("\n400000\n")
    assert sorted(file.name for file in work.iterdir()) == ["deep", "input, one", "long.log"]


def test_only_the_cpu_list_before_the_program_is_renumbered():
    words, cpus = boot.for_guest(["enter", "TARE_CPUS=4,68", "--", "echo", "TARE_CPUS=4"])
    assert cpus == [4, 68]
    assert words == ["enter", "TARE_CPUS=0,1", "TARE_GUEST=1", "--", "echo", "TARE_CPUS=4"]


@pytest.mark.slow
@pytest.mark.parametrize("boots", [True, False])
def test_kvm_is_believed_only_after_a_boot_and_asked_once(tmp_path, monkeypatch, boots):
    need_programs(host.board().program)
    # Emulation stands in for a KVM that works, since this machine's may not.
    emulated = f'exec {host.board().program} -accel tcg -cpu max "${{@:5}}"'
    qemu = tmp_path / "qemu"
    qemu.write_text(f"#!/bin/bash\n{emulated if boots else 'exit 0'}\n")
    qemu.chmod(0o755)
    monkeypatch.setattr(os, "access", lambda path, mode: True)
    monkeypatch.setattr(host, "_PROBE_SECONDS", 120)

    assert host.kvm_works(str(qemu), tmp_path / "memo") == boots
    qemu.unlink()
    assert host.kvm_works(str(qemu), tmp_path / "memo") == boots


def test_the_newest_kernel_that_needs_no_modules_is_taken(tmp_path, monkeypatch):
    monkeypatch.setattr(host, "_BOOT", tmp_path)
    monkeypatch.delenv("TARE_VM_KERNEL", raising=False)
    with pytest.raises(TareError, match="linux-image-cloud"):
        host.kernel()
    for version, nvme in (("6.9", "y"), ("6.10", "y"), ("6.11", "m")):
        (tmp_path / f"vmlinuz-{version}").touch()
        config = f"CONFIG_EXT4_FS=y\nCONFIG_BLK_DEV_NVME={nvme}\n"
        (tmp_path / f"config-{version}").write_text(config)
    assert host.kernel().name == "vmlinuz-6.10"

    monkeypatch.setenv("TARE_VM_KERNEL", str(tmp_path / "absent"))
    with pytest.raises(TareError, match="cannot be read"):
        host.kernel()
