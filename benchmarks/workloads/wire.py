"""Encodes whole columns of protobuf values at once, and writes records in every layout."""

import argparse
import hashlib
import json
import shutil
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Column: TypeAlias = pa.BinaryArray  # one byte string per record
Rng: TypeAlias = np.random.Generator

EPOCH = 1_700_000_000
PARTS = 8
SMALL_FILES = 20_000
SNAPPY_JAVA_HEADER = b"\x82SNAPPY\x00" + struct.pack(">II", 1, 1)
SNAPPY_JAVA_CHUNK = 32 * 1024
HADOOP_BLOCK = 218_422  # the most Hadoop's default 256 KiB buffer takes in one block
STREAMS = [("zstd", ".zst", 3), ("gzip", ".gz", 6)]  # at their commands' default levels


def _column(data: pa.Buffer | np.ndarray | bytes, ends: np.ndarray) -> Column:
    offsets = np.concatenate([[0], ends]).astype(np.int32)
    return pa.Array.from_buffers(pa.binary(), len(ends), [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def _offsets(column: Column) -> np.ndarray:
    return np.frombuffer(column.buffers()[1], np.int32, len(column) + 1, 4 * column.offset)


def _bytes(column: Column) -> memoryview:
    offsets = _offsets(column)
    return memoryview(column.buffers()[2])[offsets[0] : offsets[-1]]


def join(*pieces: Column | bytes) -> Column:
    return pc.binary_join_element_wise(*pieces, b"")


def when(present: np.ndarray, column: Column | bytes, otherwise: Column | bytes = b"") -> Column:
    return pc.if_else(present, column, otherwise)


def repeat(elements: Column, counts: np.ndarray) -> Column:
    """Gives record i the next counts[i] elements."""
    return _column(elements.buffers()[2], _offsets(elements)[np.cumsum(counts)])


def digits(values: np.ndarray) -> Column:
    return pa.array(values).cast(pa.string()).cast(pa.binary())


def raw(values: np.ndarray) -> Column:
    return _column(values.view(np.uint8), np.arange(1, len(values) + 1) * values.itemsize)


def noise(rng: Rng, sizes: np.ndarray) -> Column:
    return _column(rng.bytes(int(sizes.sum())), np.cumsum(sizes))


def hexadecimal(column: Column) -> Column:
    offsets = _offsets(column)
    return _column(_bytes(column).hex().upper().encode(), 2 * (offsets[1:] - offsets[0]))


def varint(values: np.ndarray) -> Column:
    rest = values.astype(np.int64).view(np.uint64)
    width = max(1, (int(rest.max(initial=0)).bit_length() + 6) // 7)
    cells = np.empty((len(rest), width), np.uint8)
    used = np.ones(cells.shape, bool)
    for i in range(width):
        more = rest > 127
        cells[:, i] = (rest.astype(np.uint8) & 127) | (more.view(np.uint8) << 7)
        used[:, i + 1 : i + 2] = more[:, None]
        rest = rest >> 7
    return _column(cells[used], np.cumsum(used.sum(axis=1)))


def _tag(number: int, wire_type: int) -> bytes:
    return bytes(_bytes(varint(np.array([number << 3 | wire_type]))))


def integer(number: int, values: np.ndarray) -> Column:
    return join(_tag(number, 0), varint(values))


def zigzag(number: int, values: np.ndarray) -> Column:
    return integer(number, (values << 1) ^ (values >> 63))


def fixed(number: int, values: np.ndarray) -> Column:
    return join(_tag(number, 1 if values.itemsize == 8 else 5), raw(values))


def delimited(number: int, *pieces: Column | bytes) -> Column:
    """A string, bytes, message or packed field made of the pieces."""
    body = join(*pieces)
    return join(_tag(number, 2), varint(np.diff(_offsets(body))), body)


def skewed(rng: Rng, n: int, distinct: int, power: float = 1.1) -> np.ndarray:
    """n Zipf-distributed numbers below `distinct`."""
    weights = np.cumsum(np.arange(1.0, distinct + 1) ** -power)
    return np.searchsorted(weights, rng.random(n) * weights[-1])


def pick(rng: Rng, n: int, choices: Sequence[str], power: float = 1.1) -> Column:
    return pa.array(choices, pa.binary()).take(skewed(rng, n, len(choices), power))


def words(seed: int, count: int) -> list[str]:
    """Made-up words of 4 to 10 letters, the same for the same seed."""
    rng = np.random.default_rng(seed)
    syllables = [c + v for c in "bcdfghklmnprstvz" for v in "aeiou"]
    return ["".join(rng.choice(syllables, rng.integers(2, 6))) for _ in range(count)]


def _chunks(data: memoryview, size: int, hadoop: bool) -> bytes:
    codec, out = pa.Codec("snappy"), []
    for start in range(0, len(data), size):
        plain = data[start : start + size]
        packed = codec.compress(plain)
        out += [struct.pack(">I", len(plain)) * hadoop, struct.pack(">I", len(packed)), packed]
    return b"".join(out)


def _append(folder: Path, shapes: Sequence[tuple[str, int]], be32: Column, varints: Column) -> None:
    """Appends the same records, in each layout, to file number n of each (shape, n)."""
    for layout, suffix, header, body in (
        ("be32-snappy", ".dat", SNAPPY_JAVA_HEADER, _chunks(_bytes(be32), SNAPPY_JAVA_CHUNK, hadoop=False)),
        ("varint-snappy", ".pb.snappy", b"", _chunks(_bytes(varints), HADOOP_BLOCK, hadoop=True)),
        ("varint", ".pb", b"", _bytes(varints)),
    ):
        for shape, number in shapes:
            path = folder / shape / layout / f"part-{number:05}{suffix}"
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                if file.tell() == 0:
                    file.write(header)
                file.write(body)


@dataclass(frozen=True)
class Table:
    make: Callable[[Rng, np.ndarray], Column]  # row numbers -> serialised records
    records: int  # at scale 1
    big_and_small: bool = False
    codecs: bool = False  # also as zstd and gzip
    lines: Callable[[Rng, np.ndarray], Column] | None = None  # the same rows for the text layout


def _write(folder: Path, table: Table, scale: float) -> dict[str, int]:
    per_part = max(1, int(table.records * scale) // PARTS)
    small_per_part = max(1, int(SMALL_FILES * min(scale, 1)) // PARTS)
    total = text_total = 0
    for part in range(PARTS):
        seed, rows = [2024, part], np.arange(per_part) + part * per_part
        records = table.make(np.random.default_rng(seed), rows)
        sizes = np.diff(_offsets(records))
        total += int(sizes.sum())
        be32, varints = join(raw(sizes.astype(">u4")), records), join(varint(sizes), records)
        _append(folder, [("parts", part)] + [("big", 0)] * table.big_and_small, be32, varints)
        if table.big_and_small:
            cuts = np.linspace(0, per_part, small_per_part + 1).astype(int)
            for i, (start, end) in enumerate(pairwise(cuts)):
                _append(folder, [("small", part * small_per_part + i)], be32[start:end], varints[start:end])
        for codec, suffix, level in STREAMS if table.codecs else ():
            path = folder / "parts" / f"varint-{codec}" / f"part-{part:05}.pb{suffix}"
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(pa.Codec(codec, level).compress(_bytes(varints)))
        if table.lines:
            path = folder / "parts" / "text" / f"part-{part:05}.tsv"
            path.parent.mkdir(exist_ok=True)
            text_total += path.write_bytes(_bytes(table.lines(np.random.default_rng(seed), rows)))
    return {"records": per_part * PARTS, "record_bytes": total, "text_bytes": text_total}


def main(tables: dict[str, Table], source: str) -> None:
    """The command line of a generate.py. A table is rebuilt when the scale or its sources change."""
    parser = argparse.ArgumentParser(description="Writes OUT/<table>/<parts|big|small>/<layout>/ files.")
    parser.add_argument("out", type=Path)
    parser.add_argument("--scale", type=float, default=1.0, help="1 is about 300 MB a table")
    parser.add_argument("--tables", nargs="+", choices=list(tables), default=list(tables))
    args = parser.parse_args()
    sources = [Path(__file__), *sorted(p for p in Path(source).parent.iterdir() if p.suffix in (".py", ".proto"))]
    stamp = hashlib.sha256(b"".join(p.read_bytes() for p in sources) + str(args.scale).encode()).hexdigest()
    for name in args.tables:
        folder = args.out / name
        manifest = folder / "manifest.json"
        if manifest.exists() and json.loads(manifest.read_text())["stamp"] == stamp:
            continue
        manifest.unlink(missing_ok=True)
        for shape in ("parts", "big", "small"):
            shutil.rmtree(folder / shape, ignore_errors=True)
        facts = _write(folder, tables[name], args.scale)
        manifest.write_text(json.dumps({"stamp": stamp, **facts}))
        records, size = facts["records"], facts["record_bytes"]
        packed = sum(p.stat().st_size for p in (folder / "parts" / "be32-snappy").iterdir())
        print(f"{name}: {records} records of {size / records:.0f} B, snappy {(size + 4 * records) / packed:.2f}x")
