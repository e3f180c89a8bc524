"""Says where osmia's output departs from what is expected."""

import json
import re
import struct
from collections.abc import Iterator
from typing import Any

from google.protobuf import empty_pb2, unknown_fields

from schemas import expected


def parsed_json(text: str) -> Any:
    return json.loads(text, parse_int=lambda digits: -0.0 if digits == "-0" else int(digits))


def in_values(wanted: Any, found: Any, path: str) -> Iterator[str]:
    if isinstance(wanted, expected.Json) and isinstance(found, str | expected.Json):
        yield from in_values(wanted.value, parsed_json(found) if isinstance(found, str) else found.value, path)
    elif isinstance(wanted, dict) and isinstance(found, dict):
        yield from (f"{path} lacks {key!r}" for key in wanted if key not in found)
        yield from (f"{path} should not have {key!r}" for key in found if key not in wanted)
        for key in (key for key in wanted if key in found):
            yield from in_values(wanted[key], found[key], f"{path}.{key}")
    elif isinstance(wanted, list) and isinstance(found, list):
        if len(wanted) != len(found):
            yield f"{path} should have {len(wanted)} elements, not {len(found)}"
        for index, (left, right) in enumerate(zip(wanted, found, strict=False)):
            yield from in_values(left, right, f"{path}[{index}]")
    elif not _is_same(wanted, found):
        yield f"{path} should be {wanted!r:.200}, not {found!r:.200}"


def _is_same(wanted: object, found: object) -> bool:
    if isinstance(wanted, float) and isinstance(found, float | int):
        form = "f" if isinstance(wanted, expected.Single) else "d"
        return struct.pack(form, wanted) == struct.pack(form, found)
    return type(wanted) is type(found) and wanted == found


def in_columns(descriptor: Any, described: list[dict[str, str]]) -> Iterator[str]:
    """Extensions come last, in no promised order."""
    wanted = {name: expected.column_type(field, (descriptor,)) for name, field in expected.columns(descriptor).items()}
    found = {line["col_name"].strip(): line["data_type"].strip() for line in described}
    own = len(descriptor.fields)
    yield from in_values(list(wanted)[:own], list(found)[:own], "columns")
    parts = [{name: sorted(re.findall(r"[\w:]+", text)) for name, text in side.items()} for side in (wanted, found)]
    yield from in_values(parts[0], parts[1], "types")


def in_encodings(record: bytes, message: Any) -> Iterator[str]:
    """The library reads packed and expanded fields alike, so the record is compared with the one that it writes."""
    message.DiscardUnknownFields()
    sides = (message.SerializeToString(), record)
    wanted, found = (sorted(_tags(_parsed(side), message.DESCRIPTOR)) for side in sides)
    yield from (f"{tag} should not be written" for tag in found if tag not in wanted)
    yield from in_values(wanted, found, "tags")


def _parsed(record: bytes) -> Any:
    return unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(record))


def _tags(parts: Any, descriptor: Any) -> Iterator[str]:
    types = {field.number: field.message_type for field in expected.columns(descriptor).values()}
    for part in parts:
        yield f"field {part.field_number} of {descriptor.full_name} with wire type {part.wire_type}"
        if inner := types.get(part.field_number):
            yield from _tags(_parsed(part.data) if isinstance(part.data, bytes) else part.data, inner)
