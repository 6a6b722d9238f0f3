"""Reading the command line that a program echoes, to tell whether two runs did the same work."""

import re
from collections.abc import Iterable

Option = tuple[str, str]


def read_options(command: str, valued: str) -> list[Option]:
    """Options and their values. `valued` has the letters of short options that take a value."""
    words = command.replace("'", "").replace('"', "").split()[1:]
    options: list[Option] = []
    for word, following in zip(words, [*words[1:], "-"], strict=False):
        detached = "" if re.match(r"-(?!\d)", following) else following
        if word.startswith(("--", "-+")):
            name, _, value = word.partition("=")
            options.append((name, value or detached))
        elif re.match(r"-[A-Za-z]", word):
            for end, letter in enumerate(word[1:], 2):
                if letter in valued:
                    options.append((f"-{letter}", word[end:].lstrip("=") or detached))
                    break
                options.append((f"-{letter}", ""))
    return options


def canonical(options: Iterable[Option], ignored: str = "") -> str:
    """The `options` setting: sorted words, without those that match the pattern `ignored`."""
    words = {"".join((f"{name}={value}" if value else name).split()) for name, value in options}
    kept = (word for word in words if not re.fullmatch(f"(?:{ignored})(?:=.*)?", word))
    return " ".join(sorted(kept)) or "none"
