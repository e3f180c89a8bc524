"""The chdb, duckdb, ptars and upb engines, and the Parquet check. Started by race.py with a JSON job.

Each line on stdin runs the query; the answer is tab-separated rows, then a line with a dot.
"""

from __future__ import annotations

import json
import os
import re
import struct
import sys
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

Job = dict[str, Any]
Run = Callable[[], str]

CHDB_SETTINGS = {
    "max_threads": 2,
    "max_insert_threads": 2,
    "storage_file_read_method": "pread",  # about as fast as mmap, which counts whole files as RSS
    "max_read_buffer_size": 131072,
    "max_read_buffer_size_local_fs": 131072,
    "use_cache_for_count_from_files": 0,  # a repeated count would otherwise read nothing
    "use_query_condition_cache": 0,
    "output_format_parquet_compression_method": "snappy",
    "output_format_parquet_string_as_string": 0,  # otherwise bytes are declared UTF-8 and DuckDB rejects the file
    "output_format_parquet_row_group_size": 131072,
    "output_format_parquet_write_bloom_filter": 0,
    "output_format_parquet_write_page_index": 0,
    "min_insert_block_size_rows": 65536,
    "input_format_tsv_detect_header": 0,
}
CHDB_TYPES = {"INT": "Int32", "BIGINT": "Int64", "STRING": "String"}  # not Nullable, which would only add work


def text(rows: Iterable[Sequence[object]]) -> str:
    return "".join("\t".join(v.hex().upper() if isinstance(v, bytes) else str(v) for v in row) + "\n" for row in rows)


def my_files(job: Job) -> list[str]:
    return [f"{job['folder']}/{name}" for name in sorted(os.listdir(job["folder"]))[job["shard"] :: job["shards"]]]


def message_class(job: Job, columns: list[str] | None = None) -> Any:
    """The table's message, cut down to the dotted `columns` so that a decoder may skip the rest."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    files = descriptor_pb2.FileDescriptorSet.FromString(Path(job["build"], "schema.desc").read_bytes()).file

    def walk(prefix: str, messages: Any) -> Iterator[tuple[str, Any]]:
        for message in messages:
            yield f"{prefix}.{message.name}", message
            yield from walk(f"{prefix}.{message.name}", message.nested_type)

    by_name = dict(pair for file in files for pair in walk(f".{file.package}", file.message_type))

    def prune(message: Any, paths: list[list[str]]) -> None:
        for field in list(message.field):
            below = [path[1:] for path in paths if path[0] == field.name]
            if not below:
                message.field.remove(field)
            elif all(below):
                prune(by_name[field.type_name], below)

    if columns:
        prune(by_name["." + job["message"]], [column.split(".") for column in columns])
    pool = descriptor_pool.DescriptorPool()
    for file in files:
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(job["message"]))


def plain_bytes(path: str, layout: str) -> bytes:
    import cramjam

    data = Path(path).read_bytes()
    if layout == "varint":
        return data
    if layout in ("varint-zstd", "varint-gzip"):
        return bytes(getattr(cramjam, layout.removeprefix("varint-")).decompress(data))
    at, header = (16, 4) if layout == "be32-snappy" else (0, 8)
    view, chunks = memoryview(data), []
    while at < len(data):
        (size,) = struct.unpack_from(">I", data, at + header - 4)
        at += header + size
        chunks.append(cramjam.snappy.decompress_raw(view[at - size : at]))
    return b"".join(chunks)


def boundaries(data: bytes, layout: str) -> array[int]:
    """The start and end of every record."""
    out, at, total = array("i"), 0, len(data)
    append, be32 = out.append, struct.Struct(">I").unpack_from
    if layout == "be32-snappy":
        while at < total:
            append(at + 4)
            at += 4 + be32(data, at)[0]
            append(at)
    while at < total:
        size = shift = 0
        while data[at] > 127:
            size, shift, at = size | (data[at] & 127) << shift, shift + 7, at + 1
        append(at + 1)
        at += 1 + (size | data[at] << shift)
        append(at)
    return out


def chdb_engine(job: Job) -> Run:
    from chdb.session import Session

    query, session = job["query"], Session()
    settings = {**CHDB_SETTINGS, "format_schema": f"{job['build']}/{job['proto']}:{job['message'].split('.')[-1]}"}
    session.query("SET " + ", ".join(f"{name} = {value!r}" for name, value in settings.items()))
    if job["layout"] == "text":
        columns = ", ".join(f"{name} {CHDB_TYPES[kind]}" for name, kind in job["text_columns"].items())
        form = f"TabSeparated, '{columns}'"
    else:
        form = f"Protobuf, $${query['chdb_structure']}$$" if "chdb_structure" in query else "Protobuf"
    sql = re.sub(r"\bFROM t\b", f"FROM file('{job['folder']}/*', {form})", query["chdb"])
    return lambda: session.query(sql.replace("{out}", job["out"]), "TabSeparatedRaw").bytes().decode()


def duckdb_engine(job: Job) -> Run:
    import duckdb

    database = duckdb.connect(config={"threads": 2})
    database.execute(
        f"CREATE VIEW t AS FROM read_csv('{job['folder']}/*', columns = {job['text_columns']!r}, auto_detect = false, "
        "header = false, delim = '\t', quote = '', escape = '', nullstr = '\\N')"
    )
    return lambda: text(database.execute(job["query"]["duckdb"]).fetchall())


def ptars_engine(job: Job) -> Run:
    """ptars holds the GIL, so race.py starts two of these, each taking every other file."""
    import duckdb
    import numpy as np
    import ptars
    import pyarrow as pa
    import pyarrow.parquet as pq

    query, sql, layout = job["query"], job["query"]["ptars"], job["layout"]
    descriptor = message_class(job, query.get("columns")).DESCRIPTOR
    handler = ptars.HandlerPool([descriptor.file]).get_for_message(descriptor)
    database = duckdb.connect(config={"threads": 2 // job["shards"]})
    memory = os.memfd_create("plain")

    def decode(path: str) -> pa.RecordBatch:
        if layout == "varint":
            return handler.read_size_delimited_file(path)
        data = plain_bytes(path, layout)
        if layout.startswith("varint-"):  # its reader takes only a path to uncompressed bytes
            os.ftruncate(memory, os.pwrite(memory, data, 0))
            return handler.read_size_delimited_file(f"/proc/self/fd/{memory}")
        cuts = boundaries(data, layout)  # records alternate with the prefixes between them
        pieces = pa.Array.from_buffers(pa.binary(), len(cuts) - 1, [None, pa.py_buffer(cuts), pa.py_buffer(data)])
        return handler.array_to_record_batch(pieces.take(np.arange(0, len(pieces), 2)))

    def run() -> str:
        paths = my_files(job)
        batches = [decode(path) for path in paths]
        table = pa.Table.from_batches(batches)
        if "check" in query:  # a conversion: pyarrow writes Parquet faster than DuckDB does
            pq.write_table(table, f"{job['out']}/part-{job['shard']}.parquet", compression="snappy")
            return ""
        if "_path" in sql:
            index = np.repeat(np.arange(len(paths), dtype=np.int32), [len(batch) for batch in batches])
            table = table.combine_chunks().append_column("_path", pa.array(paths).take(index))
        rows = database.register("t", table).execute(sql).fetchall()
        database.unregister("t")
        return text(rows)

    return run


def upb_engine(job: Job) -> Run:
    parse, merge = message_class(job).FromString, job["query"]["merge"]
    summed = [how == "sum" for how in merge if how in ("sum", "max")]
    groups: dict[object, list[Any]] = {}

    def add(key: object, *values: Any) -> None:
        cells = groups.get(key)
        groups[key] = (
            [a + b if s else max(a, b) for s, a, b in zip(summed, cells, values, strict=True)]
            if cells
            else list(values)
        )

    scope: dict[str, Any] = {"add": add}
    exec(f"def visit(m, path):\n {job['query']['upb']}", scope)

    def run() -> str:
        groups.clear()
        visit = scope["visit"]
        for path in my_files(job):
            data = plain_bytes(path, job["layout"])
            cuts = iter(boundaries(data, job["layout"]))
            for start, end in zip(cuts, cuts, strict=True):
                visit(parse(data[start:end]), path)
        return text(cells if key is None else [key, *cells] for key, cells in groups.items())

    return run


def parquet_check(job: Job) -> Run:
    import duckdb

    def run() -> str:
        files = [str(p) for p in Path(job["out"]).glob("[!._]*")]  # not osmia's hidden _osmia folder
        database = duckdb.connect()
        codecs = database.execute("SELECT DISTINCT compression FROM parquet_metadata(?)", [files]).fetchall()
        if codecs != [("SNAPPY",)]:
            raise SystemExit(f"expected snappy Parquet, found {codecs}")
        database.read_parquet(files).create_view("t")
        return text(database.execute(job["query"]["check"]).fetchall())

    return run


if __name__ == "__main__":
    engines = {
        "chdb": chdb_engine,
        "duckdb": duckdb_engine,
        "ptars": ptars_engine,
        "upb": upb_engine,
        "check": parquet_check,
    }
    run_query = engines[sys.argv[1]](json.loads(sys.argv[2]))
    for _ in sys.stdin:
        print(run_query() + ".", flush=True)
