"""A YAML file read as text alone, with the line of every key.

YAML's own typing would turn `no` into false, `1:30:00` into 5400 and `010` into 8, so the schema
decides each value's type instead.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from tare.base.errors import TareError
from tare.base.text import read_text

KeyPath = tuple[str | int, ...]

_LIMIT_MIB = 1
_DEEPEST = 20
_MOST_WRITTEN = 200_000
# Aliases can make a small file stand for a huge tree. No file reaches this without them.
_MOST_VALUES = 250_000


@lru_cache(maxsize=1024)
def normal_key(key: str) -> str:
    return "_".join(key.lower().replace("-", " ").split())


@dataclass
class Document:
    source: str
    data: Any = None
    text: str = ""
    lines: dict[KeyPath, int] = field(default_factory=dict)
    # Not len(lines): repeated merges reach the same key many times.
    _visited: int = 0

    def error(self, path: KeyPath, cause: str, remedy: str = "") -> TareError:
        known = (path[:end] for end in range(len(path), 0, -1))
        line = next((self.lines[k] for k in map(_normal_path, known) if k in self.lines), None)
        key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in path).lstrip(".")
        where = self.source + (f", line {line}" if line else "") + (f", {key}" if key else "")
        return TareError(f"{where}: {cause}", remedy)

    def _value(self, node: yaml.Node, path: KeyPath) -> Any:
        self.lines.setdefault(_normal_path(path), node.start_mark.line + 1)
        self._visited += 1 + len(node.value) // 100
        if self._visited > _MOST_VALUES or len(path) > _DEEPEST:
            raise self.error((), "its aliases expand without bound.", "write the values out.")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, path)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*path, index)) for index, item in enumerate(node.value)]
        return None if node.tag.endswith(":null") else node.value.strip()

    def _mapping(self, node: yaml.MappingNode, path: KeyPath) -> dict[str, Any]:
        bases_in_order: list[dict[str, Any]] = []
        own: dict[str, Any] = {}
        first_lines: dict[str, int] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise self.error(path, "a key is a list or a mapping.", "write a name there.")
            key, line = str(key_node.value).strip(), key_node.start_mark.line + 1
            self.lines[_normal_path((*path, key))] = line
            if key == "<<":
                bases = self._value(value_node, (*path, key))
                for base in bases if isinstance(bases, list) else [bases]:
                    if not isinstance(base, dict):
                        raise self.error(
                            (*path, key), "only keys can be merged.", "name a mapping."
                        )
                    bases_in_order.append(base)
            elif (first := first_lines.get(normal_key(key))) is not None:
                raise self.error(
                    (*path, key),
                    f"duplicate key '{key}', first given on line {first}.",
                    "keep one of them. To try several values, write a list: [a, b].",
                )
            else:
                first_lines[normal_key(key)] = line
                own[key] = self._value(value_node, (*path, key))
        return {key: v for each in (*bases_in_order[::-1], own) for key, v in each.items()}


def _normal_path(path: KeyPath) -> KeyPath:
    return tuple(part if isinstance(part, int) else normal_key(part) for part in path)


def _too_deep(where: str) -> TareError:
    cause = f"{where}: it nests lists or keys more than {_DEEPEST} deep."
    return TareError(cause, "check its brackets and indentation.")


def _check_size(document: Document) -> None:
    """As it is written, so that no alias is blamed."""
    values = depth = 0
    for event in yaml.parse(document.text, Loader=yaml.CSafeLoader):
        values += isinstance(event, yaml.NodeEvent)
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > _DEEPEST and (mark := event.start_mark):
            raise _too_deep(f"{document.source}, line {mark.line + 1}")
        if values > _MOST_WRITTEN:
            raise document.error(
                (), f"it holds more than {_MOST_WRITTEN:,} values.", "shorten its lists."
            )


def load_document(path: Path) -> Document:
    # Web pages and word processors leave no-break spaces, and editors tabs at the end of a line.
    lines = read_text(path, _LIMIT_MIB).replace("\xa0", " ").split("\n")
    text = "\n".join(line.rstrip() for line in lines)
    document = Document(str(path), text=text)
    try:
        # Python's slower parser words its errors better.
        with suppress(yaml.YAMLError):
            _check_size(document)
        root = yaml.compose(text, Loader=yaml.SafeLoader)
    except RecursionError:
        raise _too_deep(str(path)) from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "it is not text"
        raise TareError(
            f"{path}{f', line {mark.line + 1}' if mark else ''}: not valid YAML: {problem}.",
            "indent with spaces, not tabs; close every bracket; quote text that holds ': '.",
        ) from None
    document.data = (document._value(root, ()) if root else None) or {}
    return document
