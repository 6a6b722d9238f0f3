"""Checks a document against a JSON Schema, and gives its text the types that the schema names.

Our schemas add four things: a `format` of this module converts the value; `sweep: true` lets it
be a list of values; `shorthand: KEY` lets a lone value stand for a mapping with that key;
`or_word: WORD` also accepts that word, such as `auto`.
"""

import re
import shlex
from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import cache
from typing import Any

import yaml

from tare import layout, units
from tare.base.errors import nearest_choice
from tare.study.document import Document, KeyPath, normal_key

Schema = Mapping[str, Any]

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_TEXT_KINDS = ("string", "name", "words")
# No file name, command line or UTF-8 file can hold these.
_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")


@cache
def schema_named(name: str) -> Schema:
    text = (layout.SCHEMAS / f"{name}.schema.yaml").read_text()
    schema: Schema = yaml.load(text, Loader=yaml.CSafeLoader)
    return schema


def with_properties(schema: Schema, properties: Mapping[str, Schema]) -> Schema:
    return {**schema, "properties": {**schema["properties"], **properties}}


def _integer(text: str) -> int:
    number = units.parse_number(text)
    if number.denominator != 1:
        raise ValueError("write a whole number")
    return int(number)


def _boolean(text: str) -> bool:
    if text.lower() not in _TRUTHS:
        raise ValueError("write true or false")
    return _TRUTHS[text.lower()]


def _threads(text: str) -> int:
    if text.lower() == "all":
        return 0
    if not text.isdecimal() or _integer(text) < 1:
        raise ValueError("write a whole number from 1, or all")
    return int(text)


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", text):
        raise ValueError("use up to 64 letters, digits, '.', '_' and '-', such as emmy-2026-03")
    return text


def _variable(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text):
        raise ValueError("write a variable's name, in letters, digits and '_'")
    return text


def _folder(text: str) -> str:
    # Every runtime splits its bind flags at these two characters.
    if not text.startswith(("/", "$", "~")) or re.search(r"[:,]", text):
        raise ValueError("write a full path without ':' or ','")
    return text.rstrip("/") or "/"


_CONVERTERS: Mapping[str, Callable[[str], Any]] = {
    "integer": _integer,
    "number": lambda text: float(units.parse_number(text)),
    "boolean": _boolean,
    "string": str,
    "size": units.parse_size,
    "duration": units.parse_duration,
    "percent": units.parse_percent,
    "threads": _threads,
    "name": _name,
    "variable": _variable,
    "folder": _folder,
    "words": shlex.split,
}


def choose(document: Document, path: KeyPath, given: Any, choices: Any, what: str) -> str:
    """The choice that `given` means, whatever its letter case."""
    by_key = {normal_key(choice): choice for choice in choices}
    if not isinstance(given, str) or normal_key(given) not in by_key:
        raise document.error(path, f"unknown {what} '{given}'.", nearest_choice(given, choices))
    return str(by_key[normal_key(given)])


def _check_text(document: Document, path: KeyPath, value: Any, schema: Schema) -> None:
    if _NOT_TEXT.search(str(value)):
        raise document.error(
            path,
            f"{ascii(value)[:80]} holds a zero byte, or half of a character.",
            "type it again, in UTF-8 and without \\u or \\0 escapes.",
        )
    # Our own files are read as text. Snakemake's --configfile makes 2026.1 of 2026.10.
    if isinstance(value, float) and _kind(schema) in _TEXT_KINDS:
        raise document.error(
            path,
            f"this is text, but was read as the number {value}, which may have lost digits.",
            'put it in quotes, as in "2026.10".',
        )


def _kind(schema: Schema) -> str:
    return str(schema.get("format") or schema.get("type"))


def _scalar(document: Document, path: KeyPath, value: Any, schema: Schema) -> Any:
    if schema.get("format") == "words" and isinstance(value, list):
        # Each entry of a list is one word, whatever it holds.
        return [_scalar(document, (*path, i), v, {"type": "string"}) for i, v in enumerate(value)]
    if value is None or isinstance(value, list | dict):
        raise document.error(path, "this needs one value.", "write one value after the key.")
    _check_text(document, path, value, schema)
    if "enum" in schema:
        return choose(document, path, str(value), schema["enum"], "value")
    word = schema.get("or_word")
    if word and str(value).strip().lower() == word:
        return word
    try:
        converted = _CONVERTERS[_kind(schema)](str(value))
    except ValueError as error:
        remedy = f"{error}, or {word}." if word else f"{error}."
        raise document.error(path, f"'{value}' is not valid.", remedy) from None
    if "format" not in schema:
        _check_bounds(document, path, converted, schema)
    return converted


def _check_bounds(document: Document, path: KeyPath, value: Any, schema: Schema) -> None:
    from jsonschema import Draft202012Validator  # slow to load, and most jobs check no document

    for error in Draft202012Validator(schema).iter_errors(value):
        raise document.error(path, f"{error.message}.", "give a value within that bound.")


def _mapping(document: Document, path: KeyPath, value: Any, schema: Schema) -> dict[str, Any]:
    if "shorthand" in schema and isinstance(value, str):
        value = {schema["shorthand"]: value}
    if not isinstance(value, dict):
        raise document.error(path, "this needs keys and values.", "write lines of `key: value`.")
    properties, others = schema.get("properties", {}), schema.get("additionalProperties", True)
    checked = {}
    for key, item in value.items():
        if others is False:
            key = choose(document, (*path, key), key, properties, "key")
            # A key with nothing after it counts as not given.
            if item is not None:
                checked[key] = validate(document, item, properties[key], (*path, key))
        else:
            _scalar(document, (*path, key), key, schema.get("propertyNames", {"type": "string"}))
            checked[key] = (
                item if others is True else validate(document, item, others, (*path, key))
            )
    for key in schema.get("required", ()):
        if key not in checked:
            raise document.error(path, f"'{key}' is missing.", f"add `{key}:` and its value.")
    return checked


def validate(document: Document, value: Any, schema: Schema, path: KeyPath = ()) -> Any:
    """The value in its types, without defaults. A sweep always comes back as a list."""
    if schema.get("sweep"):
        schema = {"type": "array", "minItems": 1, "items": {**schema, "sweep": False}}
    if schema.get("type") == "object":
        return _mapping(document, path, value, schema)
    if schema.get("type") != "array":
        return _scalar(document, path, value, schema)
    if not isinstance(value, list):
        return [validate(document, value, schema["items"], path)]
    if len(value) < schema.get("minItems", 0):
        raise document.error(path, "the list is empty.", "give at least one entry.")
    return [validate(document, v, schema["items"], (*path, i)) for i, v in enumerate(value)]


def with_defaults(value: Any, schema: Schema) -> Any:
    if isinstance(value, list):
        return [with_defaults(item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict):
        return value
    properties, others = schema.get("properties", {}), schema.get("additionalProperties")
    filled = {key: deepcopy(s["default"]) for key, s in properties.items() if "default" in s}
    for key, item in value.items():
        inner = properties.get(key, others)
        filled[key] = with_defaults(item, inner) if isinstance(inner, Mapping) else item
    return filled


def checked(document: Document, schema: Schema) -> dict[str, Any]:
    """A whole document, validated and with its defaults."""
    values: dict[str, Any] = with_defaults(validate(document, document.data, schema), schema)
    return values
