#!/usr/bin/env python3
"""Writes each recipe's data/: made-up records, laid out as the tool in docs/recipes.md lays them out."""

import struct
from pathlib import Path

TOMBSTONE = struct.pack(">i", -1)
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
TRACES_START_NANOS = 1_772_323_200 * 10**9
PASSED, FAILED = 1, 4


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def integer(number: int, value: int) -> bytes:
    return varint(number << 3) + varint(value)


def fixed64(number: int, value: int) -> bytes:
    return varint(number << 3 | 1) + struct.pack("<Q", value)


def delimited(number: int, *parts: bytes) -> bytes:
    value = b"".join(parts)
    return varint(number << 3 | 2) + varint(len(value)) + value


def string(number: int, value: str) -> bytes:
    return delimited(number, value.encode())


def be32(data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + data


def payment(schema_id: int, payment_id: int, cents: int, currency: str = "") -> bytes:
    """The header is a zero, the schema's id, and a zero that stands for the schema's first message."""
    header = struct.pack(">BIB", 0, schema_id, 0)
    return be32(header + integer(1, payment_id) + integer(2, cents) + (string(3, currency) if currency else b""))


def kafka() -> list[bytes]:
    return [
        payment(41, 1, 2450),
        payment(41, 2, 325),
        TOMBSTONE,
        payment(57, 3, 1800, "EUR"),
        payment(57, 4, 975, "USD"),
        TOMBSTONE,
        payment(57, 5, 650, "EUR"),
    ]


def zstd(data: bytes) -> bytes:
    """A frame of one stored block. 0xA0 says that it is a single segment, and that a four-byte size follows."""
    last_stored_block = (len(data) << 3 | 1).to_bytes(3, "little")
    return ZSTD_MAGIC + struct.pack("<BI", 0xA0, len(data)) + last_stored_block + data


def key_value(key: str, value: str | int) -> bytes:
    return string(1, key) + delimited(2, string(1, value) if isinstance(value, str) else integer(3, value))


def span(span_id: int, name: str, start_ms: int, end_ms: int, attributes: dict[str, str | int]) -> bytes:
    """All spans are in one trace, and each is the child of the one before it."""
    fields = [
        delimited(1, bytes(range(16))),
        delimited(2, span_id.to_bytes(8)),
        delimited(4, (span_id - 1).to_bytes(8)) if span_id > 1 else b"",
        string(5, name),
        fixed64(7, TRACES_START_NANOS + start_ms * 10**6),
        fixed64(8, TRACES_START_NANOS + end_ms * 10**6),
        *(delimited(9, key_value(*attribute)) for attribute in attributes.items()),
    ]
    return b"".join(fields)


def batch(service: str, *spans: bytes) -> bytes:
    resource = delimited(1, delimited(1, key_value("service.name", service)))
    scope_spans = delimited(2, *(delimited(2, span) for span in spans))
    return be32(zstd(delimited(1, resource, scope_spans)))


def otel() -> list[bytes]:
    return [
        batch("shop", span(1, "POST /orders", 0, 180, {"http.route": "/orders", "http.response.status_code": 201})),
        batch(
            "stock",
            span(2, "reserve", 20, 140, {}),
            span(3, "UPDATE items", 30, 125, {"db.system.name": "postgresql"}),
        ),
    ]


def masked_crc32c(data: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def example(species: str, label: int, wing: tuple[float, float]) -> bytes:
    features = {
        "species": delimited(1, string(1, species)),
        "wing": delimited(2, delimited(1, struct.pack("<2f", *wing))),
        "label": delimited(3, delimited(1, varint(label))),
    }
    record = delimited(1, *(delimited(1, string(1, name), delimited(2, value)) for name, value in features.items()))
    length = struct.pack("<Q", len(record))
    return length + masked_crc32c(length) + record + masked_crc32c(record)


def tfrecord() -> list[bytes]:
    return [example("bicornis", 0, (9.5, 3.0)), example("cornuta", 1, (11.0, 3.5)), example("bicornis", 0, (8.5, 2.75))]


def event(event_id: bytes, payload: bytes) -> bytes:
    record = delimited(1, event_id) + payload
    return varint(len(record)) + record


def attempt(label: str, number: int, status: int, millis: int) -> bytes:
    duration = delimited(11, integer(1, millis // 1000), integer(2, millis % 1000 * 10**6))
    return event(delimited(8, string(1, label), integer(4, number)), delimited(10, integer(5, status), duration))


def bazel() -> list[bytes]:
    return [
        event(delimited(3), delimited(5, string(5, "test"))),
        attempt("//cart:cart_test", 1, PASSED, 1250),
        attempt("//stock:stock_test", 1, FAILED, 30500),
        attempt("//stock:stock_test", 2, PASSED, 4750),
        event(delimited(9), delimited(14, delimited(3, string(1, "SUCCESS")))),
    ]


def main() -> None:
    files = {
        "kafka/data/payments.bin": kafka(),
        "otel/data/traces.bin": otel(),
        "tfrecord/data/train.tfrecord": tfrecord(),
        "bazel/data/events.bin": bazel(),
    }
    for name, frames in files.items():
        path = Path(__file__).parent / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(frames))


if __name__ == "__main__":
    main()
