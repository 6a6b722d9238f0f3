"""The jobs that build: tools, images, conversions and inputs. They run where Snakemake does."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from tare import machine
from tare.assembly.root_filesystem import build_root_filesystem
from tare.benchmarks.contract import Setting
from tare.errors import TareError
from tare.images.oci import build_oci_image
from tare.images.recipe import Image
from tare.measure import stage
from tare.measure.command_line import payload_environment, program_path
from tare.runtimes.contract import Runtime
from tare.study.plan import Comparison
from tare.study.site import RuntimeChoice, Site, expanded
from tare.study.trial import trial_image
from tare.subprocesses import load_modules, remove_tree, run


def convert(runtime: Runtime, image: Image) -> None:
    target = image.file(runtime.converted_file)
    draft = target.with_name(f"draft-{target.name}")
    remove_tree(draft)
    runtime.convert(image, draft)
    draft.replace(target)


def build_payload(image: Image, site: Site) -> None:
    supply = image.recipe.supply
    if supply and supply.image:
        load_modules(site.modules)
    # Unpacking the user's image takes the runtimes, whose folders the lock guards.
    with stage.node_lock(site) if supply and supply.image else contextlib.nullcontext():
        build_root_filesystem(image, site.stage_folder)


def ensure_image(image: Image) -> None:
    """For `tare doctor`, which runs without Snakemake."""
    if not all(f.exists() for f in (image.root_filesystem, image.oci_archive, image.description)):
        build_root_filesystem(image, image.anchor)
        build_oci_image(image)


def prepare_runtimes(site: Site, runtimes: Iterable[RuntimeChoice]) -> dict[str, list[str]]:
    """Install and convert what the preflight needs. By runtime: nothing, or cause and remedy."""
    image = trial_image(site)
    failures: dict[str, list[str]] = {}
    for choice in runtimes:
        runtime, failures[choice.name] = choice.on(site), []
        try:
            runtime.install()
            if runtime.converted_file and not image.file(runtime.converted_file).exists():
                convert(runtime, image)
        except TareError as error:
            failures[choice.name] = [error.cause, error.remedy]
    return failures


def _copy_input(source: Path, folder: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, folder, dirs_exist_ok=True)
    else:
        shutil.copy(source, folder)
    # Copies of read-only files could be neither overwritten nor cleared away.
    run(["chmod", "-R", "u+w", folder])


def prepare_input(comparison: Comparison) -> None:
    case, image, site = comparison.case, comparison.image, comparison.site
    parameters, folder = case.benchmark.input_parameters(case.workload), case.input_folder
    assert parameters is not None and folder is not None

    def run_in_payload(argv: Sequence[str], answer: str = "") -> str:
        variables = [f"{name}={value}" for name, value in environment.items()]
        enter = [str(image.prefix / "bin/tare-enter"), *variables, "--"]
        return run(
            [*enter, program_path(image, argv[0]), *argv[1:]],
            stdin=answer + "\n",
            remedy=f"check {case.name}.",
        )

    folder = folder.absolute()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with stage.node_lock(site), tempfile.TemporaryDirectory(dir=folder.parent) as temporary:
        stage.stage_native(site, image)
        setting = Setting(image.prefix, machine.node_size(), machine.cpu_features())
        environment = payload_environment(image)
        for source in map(expanded, case.inputs):
            _copy_input(source, Path(temporary))
        with contextlib.chdir(temporary):
            names = case.benchmark.prepare_input(parameters, setting, run_in_payload)
            kept = Path(temporary, ".kept")
            kept.mkdir()
            for name in names:
                shutil.move(name, kept)
        remove_tree(folder)
        kept.rename(folder)
