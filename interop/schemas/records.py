"""Random records, made with Google's library."""

import math
from random import Random
from typing import Any

from google.protobuf import json_format

from schemas import compiled, literals

DEPTH = 4
INTEGERS = {1: "int32", 2: "int64", 3: "uint32", 4: "uint64"}  # by `cpp_type`
REALS = [0.0, -0.0, 0.1, -1.5, 1e30, 1e-30, math.inf, -math.inf, math.nan]
TEXTS = ["", "a", "żółć 🐝", '"\\\n\0']
# The library sets no string that isn't UTF-8, so the one is put for the other afterwards.
MARK, INVALID = b"<mark>", b"<\xffark>"
STRUCT = {"a": [1.5, None, True, "é"], "": {}}
# These types have rules that random fields would break.
SAMPLES: dict[str, list[object]] = {
    "Timestamp": ["1970-01-01T00:00:00Z", "1969-12-31T23:59:59.5Z", "2024-02-29T01:02:03.000000004Z"],
    "Duration": ["0s", "-1.5s", "86400.000000001s"],
    "Struct": [{}, STRUCT],
    "ListValue": [[], [STRUCT, 0.25]],
    "Value": [None, False, "", -2.5, STRUCT],
}


def record(random: Random, message_class: Any) -> bytes:
    """Some hold a string that is not UTF-8, which the schema may or may not allow."""
    message = message_class()
    _fill(random, message, random.choice([0, 0.3, 0.6, 0.9]), 0)
    parts = message.SerializeToString(deterministic=True).split(MARK)
    cut = random.randrange(len(parts)) if random.random() < 0.5 else 0
    return MARK.join(parts[:cut]) + INVALID * bool(cut) + MARK.join(parts[cut:])


def _fill(random: Random, message: Any, share: float, depth: int) -> None:
    if samples := SAMPLES.get(compiled.googles_name(message.DESCRIPTOR)):
        json_format.ParseDict(random.choice(samples), message)
        return
    fields = compiled.fields(message.DESCRIPTOR)
    # Otherwise the last member of a oneof would nearly always win.
    for field in random.sample(fields, len(fields)):
        if field.is_required or (random.random() < share and not (field.message_type and depth >= DEPTH)):
            for _ in range(random.randint(1, 3) if field.is_repeated else 1):
                _add(random, message, field, share * 0.8, depth + 1)


def _add(random: Random, message: Any, field: Any, share: float, depth: int) -> None:
    held = compiled.value(message, field)
    key, element = compiled.entry(field) or (None, field)
    if element.enum_type and not field.is_required and random.random() < 0.25:
        # No enum lists 99, and only the parser takes that for a closed one.
        unlisted = b"\x02\x10\x63" if key else b"\x63"
        message.MergeFromString(_varint(field.number << 3 | (2 if key else 0)) + unlisted)
    elif element.message_type:
        inner = held[_scalar(random, key, TEXTS)] if key else held.add() if field.is_repeated else held
        inner.SetInParent()
        _fill(random, inner, share, depth)
    else:
        value = _scalar(random, element, [*TEXTS, MARK.decode()])
        if key:
            held[_scalar(random, key, TEXTS)] = value
        elif field.is_repeated:
            held.append(value)
        elif field.is_extension:
            message.Extensions[field] = value
        else:
            setattr(message, field.name, value)


def _scalar(random: Random, field: Any, texts: list[str]) -> object:
    if field.enum_type:
        return random.choice(list(field.enum_type.values)).number
    if field.cpp_type in INTEGERS:
        return literals.some_integer(random, INTEGERS[field.cpp_type])
    if field.type == field.TYPE_BOOL:
        return random.random() < 0.5
    if field.type == field.TYPE_BYTES:
        return random.randbytes(random.randint(0, 4))
    return random.choice(texts) if field.type == field.TYPE_STRING else random.choice(REALS)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
