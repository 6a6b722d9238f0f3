"""What the user's image sets for its programs: variables, and an entry point."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tare.base.subprocesses import remove_tree, run
from tare.images.inside import inside
from tare.images.own_image import ARCHIVE
from tare.images.recipe import Image
from tare.images.tools import apptainer, skopeo

_USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_SETTINGS = ".singularity.d"
_APPTAINERS_OWN_SCRIPTS = ("01-base", "94-appsbase", "95-apps", "99-base", "99-runtimevars")
# Set by Apptainer or a shell, or by us for each run.
_NOT_THE_IMAGES = (
    r"(APPTAINER|SINGULARITY)_.*|OPT(IND|ERR)|PS\d|PROMPT_.*|HOME|(OLD)?PWD|SHLVL|_|TERM|"
    r"USER(_PATH)?|LOGNAME|IFS|[UG]ID|(?i:.*_proxy)"
)
_QUOTED = r'"(?:[^"`\\]|\\.)*"'
_VALUE = rf"""(?:"\$\{{\w+:-{_QUOTED}\}}"|(?:[\w./:@%+,=${{}}-]|'[^']*'|{_QUOTED})*)"""
_ASSIGNMENTS = rf"(?:export +)?\w+={_VALUE}(?: +\w+={_VALUE})*|export(?: +\w+)+"
_EXEC_LINE = r'exec +([\w./:@%+,= -]+) "\$@"'


@dataclass(frozen=True)
class OwnStart:
    variables: dict[str, str]
    entry_point: list[str]


def _statements(script: Path) -> list[str]:
    lines = (line.strip() for line in script.read_text(errors="replace").splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def _sif_variables(image: Image, root: Path, work: Path) -> list[str]:
    """Plain assignments are evaluated here. Only scripts that do more need a container."""
    scripts = sorted((root / _SETTINGS / "env").glob("*.sh"))
    own = (script for script in scripts if script.stem not in _APPTAINERS_OWN_SCRIPTS)
    lines = [line for script in own for line in _statements(script)]
    if all(re.fullmatch(_ASSIGNMENTS, line) and "$(" not in line for line in lines):
        script = "\n".join([*lines, "exec /usr/bin/env -0"])
        return run(["env", "-i", f"PATH={_USUAL_PATH}", "/bin/sh", "-c", script]).split("\0")
    words = ["exec", "--no-mount", "home,cwd,tmp,hostfs,bind-paths", "--cleanenv", "--pwd", "/"]
    # Root lacks this one inside some virtual machines, where Apptainer would ask for it.
    words += ["--drop-caps", "CAP_SYS_RESOURCE"] if os.geteuid() == 0 else []
    remedy = (
        "the image's %environment runs commands, so Tare must start it once. Run `snakemake "
        "images` on a node that has user namespaces."
    )
    listed = apptainer(work, *words, root, image.prefix / "bin/env", "-0", remedy=remedy)
    return [entry for entry in listed.split("\0") if not entry.startswith("LANG=")]


def _sif_entry_point(image: Image, root: Path) -> list[str]:
    runscript = inside(root, f"{_SETTINGS}/runscript")
    lines = _statements(runscript) if runscript.is_file() else []
    if not lines or "There is no runscript defined" in lines[0]:
        return []
    # Apptainer's script for a converted image would hand the user's words to a shell.
    if converted := re.fullmatch(r"OCI_ENTRYPOINT=(.*)", lines[0]):
        return shlex.split("".join(shlex.split(converted[1])))
    if len(lines) == 1 and (only := re.fullmatch(_EXEC_LINE, lines[0])):
        return only[1].split()
    kept = image.prefix / "bin/tare-runscript"
    shutil.copy(runscript, inside(root, kept))
    return [str(kept)]


def take_own_start(image: Image, root: Path, work: Path) -> OwnStart:
    """Also removes Apptainer's additions from the unpacked image, which it would add again."""
    if (work / ARCHIVE).exists():
        described = json.loads(skopeo(work, "inspect", "--config", f"oci-archive:{ARCHIVE}"))
        config = described.get("config", {})
        entries, entry_point = config.get("Env") or [], config.get("Entrypoint") or []
    else:
        entries, entry_point = _sif_variables(image, root, work), _sif_entry_point(image, root)
    remove_tree(inside(root, _SETTINGS, follow=False))
    for link in root.iterdir():
        if link.is_symlink() and str(link.readlink()).startswith(_SETTINGS):
            link.unlink()
    pairs = (entry.partition("=") for entry in (f"PATH={_USUAL_PATH}", *entries))
    found = {k: v for k, _, v in pairs if k and not re.fullmatch(_NOT_THE_IMAGES, k)}
    libraries = found.pop("LD_LIBRARY_PATH", "").removesuffix(f"/{_SETTINGS}/libs").strip(":")
    return OwnStart({**found, "LD_LIBRARY_PATH": libraries} if libraries else found, entry_point)


def _starts_program(entry_point: Sequence[str], program: str, root: Path) -> bool:
    """Whether the entry point, or the script that it is, names the program."""
    texts = list(entry_point)
    for word in filter(os.path.isabs, entry_point):
        if (file := inside(root, word)).is_file():
            with file.open("rb") as content:
                is_script = content.read(2) == b"#!"
            texts += _statements(file) if is_script else []
    named = rf"""(^|[\s/"']){re.escape(program)}($|[\s"';])"""
    return any(re.search(named, text) for text in texts)


def container_words(start: OwnStart, program: str, place: str, root: Path) -> list[str]:
    """The entry point goes before the program, or in its place if it starts the program itself."""
    if not start.entry_point or place == "none":
        return [program]
    if place == "auto":
        place = "instead" if _starts_program(start.entry_point, program, root) else "before"
    return [*start.entry_point, *([program] if place == "before" else [])]
