"""Compiles a job's schema, and the Java peer for its query."""

import importlib.resources
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from data import HERE, Job
from processes import Failure, call


def compile_schema(job: Job) -> None:
    """Writes a descriptor set, and puts Google's imports beside the schema, where chdb looks for them."""
    build = Path(job["build"])
    for proto in Path(job["workloads"]).glob("*.proto"):
        shutil.copy(proto, build)
    shutil.copytree(str(importlib.resources.files("grpc_tools") / "_proto"), build, dirs_exist_ok=True)
    call(
        sys.executable,
        "-m",
        "grpc_tools.protoc",
        f"-I{build}",
        "--include_imports",
        f"-o{build}/schema.desc",
        job["proto"],
    )


def compile_java(job: Job, hadoop: str = "") -> str:
    """Builds Peer.java for this query, once, and returns the class path. With Hadoop's, the peer reads HDFS."""
    if not (shutil.which("javac") and shutil.which("protoc")):
        raise Failure("needs javac and protoc: see --help")
    jars = os.environ.get("RACE_CLASSPATH")
    if not jars:
        packages = ["libprotobuf-java", "libsnappy-java", "libzstd-jni-java"]
        installed = subprocess.run(["dpkg", "-L", *packages], capture_output=True, text=True)
        jars = os.pathsep.join(re.findall(r"(?m)^.*/(?:protobuf|snappy-java|zstd-jni)\.jar$", installed.stdout))
    jars = f"{jars}{os.pathsep}{hadoop}" if hadoop else jars
    build, query = Path(job["build"]), job["query"]
    if not (build / "Peer.class").exists():
        java, serde = query.get("java", ""), query.get("serde", "")
        parts = {
            "MESSAGE": job["message"],
            "PARSE": str(bool(re.search(r"\bm\.", java))).lower(),
            "WIDTH": str(len(query["merge"])),
            "COLUMNS": "".join(f'static final int ${c} = column("{c}");' for c in set(re.findall(r"\$(\w+)", serde))),
            "STORE": "HdfsStore" if hadoop else "LocalStore",
            "JAVA": java,
            "SERDE": re.sub(r"\$\w+", r"row.get(\g<0>)", serde),
        }
        template = (HERE / "java/Peer.java.in").read_text()
        (build / "Peer.java").write_text(re.sub(r"@([A-Z]+)@", lambda m: parts[m[1]], template))
        call("protoc", f"-I{build}", f"--java_out={build}", job["proto"])
        javac(jars, build, HERE / "java" / f"{parts['STORE']}.java", *build.rglob("*.java"))
    return f"{build}{os.pathsep}{jars}"


def javac(classpath: str, out: Path, *sources: Path) -> None:
    call("javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-nowarn", "-cp", classpath, "-d", out, *sources)
