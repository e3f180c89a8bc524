"""What osmia is asked to do with one schema, and how its answers are judged."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from google.protobuf.message import DecodeError

from schemas import compiled, differences, expected, records

RECORDS = 24
# The records call for these warnings.
WARNINGS = ("held a number that its enum lacks", "damaged part", "valid UTF-8")


@dataclass
class Trial:
    schema: Path  # source, or a descriptor set
    data: Path
    message_class: Any
    rows: list[dict[str, object]]

    @property
    def written(self) -> Path:
        return self.schema.with_name(f"{self.schema.name}.written")

    def statements(self, table: str) -> list[str]:
        def create(name: str, folder: Path, option: str) -> str:
            schema = f"'proto.file'='{self.schema}', 'proto.message'='{self.message_class.DESCRIPTOR.full_name}'"
            # The copies of descriptor.proto and its relatives that osmia has built in are older.
            if self.schema.name.startswith("google_"):
                schema += f", 'proto.include'='{compiled.INCLUDE}'"
            properties = f"WITH SERDEPROPERTIES ({schema}, 'codec'='none'{option})"
            return f"CREATE EXTERNAL TABLE {name} STORED BY 'protobuf' {properties} LOCATION '{folder}'"

        return [
            create(table, self.data, ", 'on.error'='skip', 'framing.allow.zeros'='true'"),
            f"DESCRIBE {table}",
            f"SELECT * FROM {table}",
            create(f"{table}_copy", self.written, ""),
            f"INSERT INTO {table}_copy SELECT * FROM {table}",
        ]

    def problems(self, output: list[str]) -> Iterator[str]:
        yield from (line for line in output if not (line.startswith("{") or any(it in line for it in WARNINGS)))
        printed = [differences.parsed_json(line) for line in output if line.startswith("{")]
        yield from differences.in_columns(self.message_class.DESCRIPTOR, [it for it in printed if "col_name" in it])
        yield from differences.in_values(self.rows, [it for it in printed if "col_name" not in it], "rows")
        written = [record for file in sorted(self.written.glob("part-*")) for record in _unframed(file.read_bytes())]
        try:
            messages = [self.message_class.FromString(record) for record in written]
        except DecodeError as error:
            yield f"Google's library refuses what osmia wrote: {error}"
            return
        # As rows, since a column doesn't tell a default from an absent field.
        yield from differences.in_values(self.rows, [expected.row(message) for message in messages], "written")
        for record, message in zip(written, messages, strict=True):
            yield from differences.in_encodings(record, message)


def trials(random: Random, source: Path) -> list[Trial]:
    message_class = compiled.message_class(source)
    data = source.with_suffix(".data")
    data.mkdir()
    rows = []
    for at in range(RECORDS):
        record, name = records.record(random, message_class), "sound"
        try:
            rows.append(expected.row(message_class.FromString(record)))
        except DecodeError:
            # osmia has to skip it too. In a file of its own, it can take no other record with it.
            name = f"damaged-{at}"
        with (data / name).open("ab") as file:
            file.write(len(record).to_bytes(4) + record)
    return [Trial(schema, data, message_class, rows) for schema in (source, source.with_suffix(".pb"))]


def _unframed(data: bytes) -> Iterator[bytes]:
    while data:
        end = 4 + int.from_bytes(data[:4])
        yield data[4:end]
        data = data[end:]
