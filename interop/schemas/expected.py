"""The columns and rows that docs/protobuf.md promises for what Google's library decodes, as `jsonl` shows them."""

import base64
import functools
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from google.protobuf import json_format

from schemas import compiled

JSON_TYPES = ("Struct", "Value", "ListValue")
# By `cpp_type`.
TYPES = dict(enumerate("int bigint bigint decimal(20,0) double float boolean string string".split(), 1))
Enclosing = tuple[Any, ...]


class Single(float):
    """It has only 32 bits."""


@dataclass
class Json:
    """A string that holds this."""

    value: object


@functools.cache
def columns(descriptor: Any) -> dict[str, Any]:
    """Each name's field."""
    fields = compiled.fields(descriptor)
    uses = Counter(field.name.lower() for field in fields)
    named = {}
    for field in fields:
        name = field.name.lower()
        if uses[name] > 1:
            name += f"_{field.number}"
            while uses[name] == 1:
                name += f"_{field.number}"
        named[name] = field
    return named


def column_type(field: Any, enclosing: Enclosing) -> str:
    if pair := compiled.entry(field):
        return f"map<{','.join(column_type(part, enclosing) for part in pair)}>"
    inner = field.message_type
    if not inner:
        element = "binary" if field.type == field.TYPE_BYTES else TYPES[field.cpp_type]
    elif _is_json(inner, enclosing):
        element = "string"
    elif _is_wrapper(inner):
        element = column_type(inner.fields[0], ())
    elif compiled.googles_name(inner) == "Timestamp":
        element = "timestamp"
    else:
        parts = (f"{name}:{column_type(part, (*enclosing, inner))}" for name, part in columns(inner).items())
        element = f"struct<{','.join(parts)}>"
    return f"array<{element}>" if field.is_repeated else element


def row(message: Any, enclosing: Enclosing = ()) -> dict[str, object]:
    present = {field.number for field, _ in message.ListFields()}
    cell = functools.partial(_cell, enclosing=(*enclosing, message.DESCRIPTOR))
    return {
        name: None
        if field.has_presence and field.number not in present and not field.has_default_value
        else _each(field, compiled.value(message, field), cell)
        for name, field in columns(message.DESCRIPTOR).items()
    }


def _each(field: Any, value: Any, convert: Callable[[Any, Any], object]) -> object:
    if pair := compiled.entry(field):
        return {str(key).lower() if isinstance(key, bool) else str(key): convert(pair[1], value[key]) for key in value}
    return [convert(field, element) for element in value] if field.is_repeated else convert(field, value)


def _cell(field: Any, value: Any, enclosing: Enclosing) -> object:
    inner = field.message_type
    if not inner:
        return str(_scalar(field, value)) if field.enum_type else _scalar(field, value)
    if _is_json(inner, enclosing):
        return Json(_json(field, value))
    if _is_wrapper(inner):
        return _scalar(inner.fields[0], value.value)
    if compiled.googles_name(inner) == "Timestamp":
        fraction = f".{value.nanos:09}".rstrip("0").rstrip(".")
        return f"{datetime.fromtimestamp(value.seconds, UTC):%Y-%m-%d %H:%M:%S}{fraction}"
    return row(value, enclosing)


def _json(field: Any, value: Any) -> object:
    inner = field.message_type
    if not inner:
        return str(value) if field.cpp_type in (field.CPPTYPE_INT64, field.CPPTYPE_UINT64) else _scalar(field, value)
    if _is_wrapper(inner):
        return _json(inner.fields[0], value.value)
    if compiled.googles_name(inner) in (*JSON_TYPES, "Timestamp", "Duration"):
        return json_format.MessageToDict(value)
    return {part.name: _each(part, held, _json) for part, held in value.ListFields()}


def _scalar(field: Any, value: Any) -> object:
    if field.enum_type:
        return next((listed.name for listed in field.enum_type.values if listed.number == value), value)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode() if field.type == field.TYPE_BYTES else value.decode(errors="replace")
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return Single(value) if field.type == field.TYPE_FLOAT else value


def _is_json(descriptor: Any, enclosing: Enclosing) -> bool:
    return descriptor in enclosing or compiled.googles_name(descriptor) in JSON_TYPES


def _is_wrapper(descriptor: Any) -> bool:
    return bool(descriptor.file.name == "google/protobuf/wrappers.proto")
