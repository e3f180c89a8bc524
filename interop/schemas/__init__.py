"""Checks that osmia understands a schema as protoc and Google's library do. `protoc.py` installs those and runs it."""
