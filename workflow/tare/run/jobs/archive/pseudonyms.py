"""Made-up names for a site's hosts, users, accounts and folders, the same wherever they stand."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache

from tare import layout

_WORD = re.compile(r"(?<![A-Za-z0-9])[0-9]*[A-Za-z][\w.-]*")
_NAME = r"([A-Za-z][\w.-]*\w)"
_IS = r"""["']?[ \t]*[:=][ \t]*["']?"""
# What comes before a name, where programs and job scripts say where and for whom they ran.
_BEFORE = {
    "host": (
        rf"(?<![a-z])(?:host(?: ?name)?|node_?(?:name|list)){_IS}",
        r"\bon (?:host|node) (?=\S*\d)",
        r"\w@",
        rf"machine{_IS}Linux +",
        r"\bLinux (?=\S+ \d+\.\d)",
        r"^\[(?=\S+:\d+\])",
        r"srun: error: (?=\S+: task)",
    ),
    "user": (rf"(?<![a-z])(?:user(?: ?name)?|logname){_IS}", r"(?<![\w.-])(?=[\w.-]+@[a-z])"),
    "account": (rf"(?<![a-z])account{_IS}", r"#SBATCH +(?:-A|--account) +"),
}
_TOLD = {
    kind: re.compile(f"(?:{'|'.join(each)}){_NAME}", re.IGNORECASE | re.MULTILINE)
    for kind, each in _BEFORE.items()
}
_HOME = re.compile(rf"(?<![\w.-])/(?:home\w*|users?)/{_NAME}", re.IGNORECASE)
_ON_WINDOWS = re.compile(r"\b[A-Z]:\\[\w.-]+\\\S*")
_PART = r"/[\w.+@${}-]+"
# Two parts or more, since `MB /s` is no path. After a variable, `~` or `scheme:/`, one is enough.
_PATH = (
    rf"(?:(?<![^\s'\"`=:,;(\[{{<>@|])|(?<=-[A-Za-z]))(?:{_PART}){{2,}}"
    rf"|(?:~\w*|\$\w+|\$\{{\w+\}}|(?<=:/))(?:{_PART})+"
)
_ON_EVERY_MACHINE = (
    "usr",
    "bin",
    "sbin",
    "lib",
    "lib64",
    "etc",
    "dev",
    "proc",
    "sys",
    "tmp",
    "var",
)
_OUR_SOURCES = ("benchmarks", "runtimes", "measure", "store", "images/programs")


@cache
def _vocabulary() -> frozenset[str]:
    """The words that records, parsers and settings are made of. They tell nothing of a site."""
    folders = [layout.SCHEMAS, *(layout.PACKAGE / name for name in _OUR_SOURCES)]
    files = (f for top in folders for f in top.rglob("*.*") if f.suffix in (".py", ".yaml", ".sh"))
    text = " ".join(file.read_text(encoding="utf-8") for file in files).lower()
    return frozenset([*re.findall(r"\w[\w.-]*\w", text), *re.findall(r"[a-z0-9]+", text)])


def names_told(text: str) -> Iterator[tuple[str, str]]:
    """Each with its kind."""
    for kind, pattern in (*_TOLD.items(), ("user", _HOME)):
        yield from ((kind, name) for name in pattern.findall(text))


def _as_a_word(name: str) -> str:
    """`rack` is found in `rack042`, but `n1` not in `n12`, nor `fab` in a hash."""
    is_ambiguous = len(name) < 4 or re.fullmatch("[0-9a-f]+", name)
    after = "a-z0-9" if is_ambiguous else "0-9" if name[-1].isdigit() else "a-z"
    return f"{re.escape(name)}(?![{after}])"


class Pseudonyms:
    """`names` are by kind. `folders` are paths that are known to be the site's.

    A name that is also one of Tare's own words, such as `root`, or one of the `harmless`, is
    replaced only where it is known to stand for a host, user or account.
    """

    def __init__(
        self, names: Mapping[str, Iterable[str]], folders: Iterable[str], harmless: Iterable[str]
    ) -> None:
        self._names: dict[str, str] = {}
        for kind, found in names.items():
            ordered = sorted({name.lower() for name in found if name} - self._names.keys())
            digits = len(str(len(ordered)))
            self._names |= {n: f"{kind}{i:0{digits}}" for i, n in enumerate(ordered, 1)}
        self._common = _vocabulary() | {word.lower() for word in harmless}
        telling = (n for n in self._names if n not in self._common and re.search("[a-z]", n))
        words = "|".join(map(_as_a_word, sorted(telling, key=len, reverse=True))) or "(?!)"
        self._telling = re.compile(rf"(?<![a-z0-9])({words})(?:(?:\.[a-z][\w-]*){{2,}})?", re.I)
        own = (folder for folder in folders if folder.startswith("/"))
        own = (folder for folder in own if folder.strip("/") not in ("", "scratch"))
        known = "".join(
            rf"(?<![\w./]){re.escape(f)}(?![\w.-])(?:{_PART})*|" for f in sorted(own)[::-1]
        )
        self._paths = re.compile(known + _PATH)
        self._folders: dict[str, str] = {}
        self.word = cache(self._word)
        self.text = lru_cache(maxsize=4096)(self._text)

    def name(self, name: str) -> str:
        """For what is known to be a host, user or account."""
        return self._names.get(name.lower(), name)

    def _word(self, word: str) -> str:
        return self._telling.sub(lambda found: self.name(found[1]), word)

    def _folder(self, name: str) -> str:
        return self._folders.setdefault(name, f"dir{len(self._folders) + 1}")

    def _path(self, found: re.Match[str]) -> str:
        start, *parts = found[0].split("/")
        is_everywhere = not start and parts[0] in _ON_EVERY_MACHINE

        def renamed(part: str) -> str:
            if is_everywhere and part.lower() in self._common and part.lower() not in self._names:
                return part
            return self._folder(part)

        return "/".join([start[:1] if start[:1] == "~" else start, *map(renamed, parts)])

    def _told(self, found: re.Match[str]) -> str:
        is_left = found[1].lower() in self._common
        return found[0].removesuffix(found[1]) + self.name(found[1]) if is_left else found[0]

    def _text(self, text: str) -> str:
        text = self._paths.sub(self._path, text) if "/" in text else text
        text = _ON_WINDOWS.sub(lambda found: self._folder(found[0]), text)
        for pattern in _TOLD.values():
            text = pattern.sub(self._told, text)
        return _WORD.sub(lambda found: self.word(found[0]), text)

    def is_telling(self, content: bytes) -> bool:
        """Whether a file that must not be changed holds a name, or a path in a user's folder."""
        # Shorter runs of letters come up by chance in a binary file.
        least = 8 if b"\0" in content else 1
        text = b"\n".join(re.findall(rb"[ -~]{%d,}" % least, content)).decode()
        paths = (found[0].split("/") for found in self._paths.finditer(text))
        if least == 1 and any(parts[1] not in _ON_EVERY_MACHINE for parts in paths):
            return True
        words = (word for word in set(_WORD.findall(text)) if len(word) > least // 2)
        return bool(_HOME.search(text)) or any(self._word(word) != word for word in words)
