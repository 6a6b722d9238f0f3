"""The study of one case that a command line stands for, as `tare try` runs and prints it."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tare.base.errors import TareError
from tare.cli._try.interpreters import is_python, library_of, modules_beside

# Every payload has bash, which runs their scripts too.
_SHELLS = ("sh", "bash")
_PATH_KEYS = ("input", "inputs", "folders", "prefix", "image", "include")


def _find(program: str) -> Path:
    if found := shutil.which(program):
        return Path(found)
    if Path(program).is_file():
        remedy = f"write ./{program}." if os.access(program, os.X_OK) else f"chmod +x {program}"
        raise TareError(f"{program} is not on PATH, or not executable.", remedy)
    raise TareError(
        f"there is no program {program}.",
        "give its path, or say where it comes from, as in --program module=NAME.",
    )


def _interpreter(file: Path) -> list[str]:
    """The words of a script's first line; none for a binary."""
    with file.open("rb") as content:
        first = content.readline(256)
    words = os.fsdecode(first[2:]).split() if first.startswith(b"#!") else []
    if words and Path(words[0]).name == "env":
        return words[2:] if words[1:2] == ["-S"] else words[1:]
    return words


def _on_host(words: Sequence[str], has_image: bool) -> tuple[list[str], dict[str, Any]]:
    """The command with its program by name alone, and the entry of `programs` that supplies it."""
    file = _find(words[0])
    if interpreter := _interpreter(file):
        return _on_host([*interpreter, str(file), *words[1:]], has_image)
    if file.name in _SHELLS and not has_image:
        return ["bash", *words[1:]], {}
    supply: dict[str, Any] = {"prefix": str(file.absolute())}
    if has_image:
        # A program of this folder is run as it is in the container too.
        return [words[0] if re.fullmatch(r"\./[^/]+", words[0]) else file.name, *words[1:]], supply
    if library := library_of(file):
        supply["include"] = library
    return [file.name, *words[1:]], supply


def _is_below_here(path: str) -> bool:
    return os.path.isdir(path) and Path.cwd().resolve() in Path(path).resolve().parents


def _with_inputs(words: Sequence[str]) -> tuple[list[str], dict[str, list[str]]]:
    """A run starts in an empty folder, so what an argument names is copied there."""
    command, paths = [words[0]], [words[0]] if words[0].startswith("./") else []
    for word in words[1:]:
        option, path = word.split("=", 1) if re.match(r"-[\w-]+=", word) else ("", word)
        if os.path.isfile(path) or _is_below_here(path):
            paths.append(path)
            word = "=".join(filter(None, (option, Path(path).name + "/" * path.endswith("/"))))
        command.append(word)
    script = next((path for path in paths if path.endswith(".py")), None)
    paths += map(str, modules_beside(Path(script)) if script and is_python(words[0]) else ())
    keys: dict[str, list[str]] = {}
    for path in dict.fromkeys(map(os.path.normpath, paths)):
        # A bare word would be taken for a label of the site's `inputs`.
        named = path if os.path.isabs(path) else f"./{path}"
        keys.setdefault("folders" if os.path.isdir(path) else "inputs", []).append(named)
    return command, keys


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _full(value: Any) -> Any:
    if isinstance(value, list):
        return [_full(each) for each in value]
    return os.path.abspath(value) if isinstance(value, str) and os.path.exists(value) else value


def with_full_paths(study: Mapping[str, Any]) -> dict[str, Any]:
    """For a study that is used in another folder than this one."""

    def moved(entry: Mapping[str, Any]) -> dict[str, Any]:
        return {key: _full(value) if key in _PATH_KEYS else value for key, value in entry.items()}

    programs = {name: moved(entry) for name, entry in study.get("programs", {}).items()}
    cases = [moved(case) for case in study["cases"]]
    return {**study, **({"programs": programs} if programs else {}), "cases": cases}


def command_study(
    words: Sequence[str],
    runtimes: Sequence[str],
    keys: Mapping[str, Any],
    supply: Mapping[str, Any],
) -> dict[str, Any]:
    """`keys` go to the case, and `supply` to its entry of `programs`."""
    as_site = keys.get("launch") == "site"
    sources = {"prefix", "module", "conda", *(() if as_site else ["as_is"])}
    has_source = "program" in keys or sources & set(supply)
    words, found = (list(words), {}) if has_source else _on_host(words, "image" in supply)
    command, inputs = _with_inputs(words)
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", Path(command[0]).name).strip("_-") or "program"
    included = [*found.get("include", ()), *_as_list(supply.get("include", ()))]
    supply = {**found, **supply, **({"include": included} if included else {})}
    case = {
        "benchmark": "command",
        "name": name,
        **({"program": name} if supply else {}),
        "command": command,
        **keys,
        **{key: [*paths, *_as_list(keys.get(key, ()))] for key, paths in inputs.items()},
    }
    variables = case.get("variables", {})
    if is_python(command[0]) and isinstance(variables, Mapping) and not as_site:
        # Only native could write it, and then only the container would compile at each run.
        case["variables"] = {"PYTHONDONTWRITEBYTECODE": "1", **variables}
    programs = {"programs": {case["program"]: supply}} if supply else {}
    return {"runtimes": list(runtimes), **programs, "cases": [case]}
