"""Which variables tune a program, and which hold secrets that no record may keep."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from tare.records.observed import SET

THREADS = r"\w*_THREADS|(G?OMP|KMP)_\w+|MKL_DYNAMIC"
MALLOC = r"(JE|TC|MI)?MALLOC_\w+|GLIBC_TUNABLES|PYTHONMALLOC"
MPI = (
    r"OMPI_MCA_(btl|pml|mtl|coll|osc|smsc|mpi_|opal_common)\w*|MPIR_CVAR_(?!CH3_INTERFACE)\w+"
    r"|(UCX|FI|I_MPI|MPICH|MV2|PSM[23]|NCCL|GLOO)_\w+"
)
_OTHER_TUNING = (
    r"(MKL|OPENBLAS|GOTO|BLIS|FLEXIBLAS|NPY|NUMBA|ATEN|ONEDNN|DNNL|PYTORCH|XLA|GMX)_\w+"
    r"|TF_(NUM|ENABLE|XLA)_\w+"
    r"|LD_PRELOAD|LD_BIND_NOW|LANG|LC_\w+|PYTHON(OPTIMIZE|DONTWRITEBYTECODE|TRACEMALLOC|DEVMODE)"
)
# Set by a runtime, a launcher, a shell or Tare, or needed to find files.
_NO_SETTING = (
    r"(TARE|APPTAINER|SINGULARITY|CH|ENROOT|SLURM|PMIX?|OMPI|OPAL|PRTE|BASH_FUNC)_.*|PS\d|PROMPT_.*"
    r"|.*PATH|HOSTNAME|container|TERM|USER|SHLVL|OPT(IND|ERR)|_|PYTHONHASHSEED|PERL_HASH_SEED"
)
_SECRET_NAME = (
    r"(?i)token|secret|passw|passphrase|credential|jwt|cookie|(key|(\b|_)(pass|auth|pat))(\b|_)"
)
_PASSWORD_IN_URL = r"://[^/\s:@]*:([^/\s@]+)@"
# Hiding a shorter text would damage numbers and words of the output.
_SHORTEST_SECRET = 6
_HIDDEN = "[hidden]"


def is_tuning(name: str) -> bool:
    is_setting = re.fullmatch(f"{THREADS}|{MALLOC}|{MPI}|{_OTHER_TUNING}", name)
    return bool(is_setting) and not re.search(_SECRET_NAME, name)


def recorded_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Those that tune keep their values. Of any other that might, only the name stays."""
    return {
        name: value if is_tuning(name) else SET
        for name, value in sorted(environment.items())
        if value and (is_tuning(name) or not (re.fullmatch(_NO_SETTING, name) or "/" in value))
    }


def secrets_in(environments: Iterable[Mapping[str, str]]) -> list[str]:
    """The longest first, since one may hold another."""
    found = set()
    for name, value in (entry for environment in environments for entry in environment.items()):
        found.update(re.findall(_PASSWORD_IN_URL, value))
        # A path only says where a secret is, and a number may be a limit such as MAX_TOKENS.
        if re.search(_SECRET_NAME, name) and not re.fullmatch(r"/.*|\d{,9}", value):
            found.add(value)
    return sorted((each for each in found if len(each) >= _SHORTEST_SECRET), key=len, reverse=True)


def without_secrets(value: Any, secrets: Iterable[str]) -> Any:
    """Of a text, or of lists and mappings that hold texts."""
    match value:
        case str():
            for secret in secrets:
                value = value.replace(secret, _HIDDEN)
        case list():
            return [without_secrets(each, secrets) for each in value]
        case dict():
            return {key: without_secrets(each, secrets) for key, each in value.items()}
    return value
