"""Runs protoc, and loads what it made into Google's library."""

import importlib.resources
import subprocess
import sys
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# Google's own `.proto` files are below this. Without protoc, it ends the check.
INCLUDE = Path(str(importlib.resources.files("grpc_tools"))) / "_proto"


def message_class(source: Path) -> Any:
    """Of the message `M`. It leaves the descriptor set beside the source, as `.pb`."""
    made = source.with_suffix(".pb")
    flags = ["-I.", "--include_imports", f"--descriptor_set_out={made.name}"]
    command = [sys.executable, "-S", "-m", "grpc_tools.protoc", *flags, source.name]
    result = subprocess.run(command, cwd=source.parent, capture_output=True, check=False)
    if result.returncode != 0:
        raise SystemExit(f"protoc refused {source}: {result.stderr.decode(errors='replace')}")
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(made.read_bytes()).file:
        _part_json_names(file.message_type)
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindFileByName(source.name).message_types_by_name["M"])


def _part_json_names(messages: Any) -> None:
    """The library refuses clashes that protoc allows."""
    for message in messages:
        _part_json_names(message.nested_type)
        for field in message.field:
            field.json_name = str(field.number)


def fields(descriptor: Any) -> list[Any]:
    """With its extensions, in an order that is the same in each run."""
    extensions = descriptor.file.pool.FindAllExtensions(descriptor)
    return [*descriptor.fields, *sorted(extensions, key=lambda field: field.number)]


def value(message: Any, field: Any) -> Any:
    return message.Extensions[field] if field.is_extension else getattr(message, field.name)


def entry(field: Any) -> list[Any]:
    """The fields of a map's key and value, or none."""
    return list(field.message_type.fields) if field.message_type and field.message_type.GetOptions().map_entry else []


def googles_name(descriptor: Any) -> str:
    """Such as `Timestamp`, or else empty."""
    return str(descriptor.name) if descriptor.file.package == "google.protobuf" else ""
