#!/usr/bin/env python3
"""Times scans of HDFS against generated Java on Hadoop's client, and of many small files on a slow S3. Linux only.

The servers are real, on loopback, and share the cores with the engine that reads from them.
So many small files keep the S3 server busy enough to make each request wait far longer than the delay that is added.
They are therefore also read from a proxy that has recorded the server's responses, and replays each after the delay.
Every answer must equal the one that osmia gives on the local files. It needs what race.py and interop/run need.
"""

import argparse
import os
from pathlib import Path

import data
import engines
from borrowed import jars, process, servers
from builds import compile_schema
from processes import script
from rounds import blaming, compare, verdict

HDFS_QUERIES = ["group", "full", "nested", "mixed", "wide3"]
HDFS_RATIO = 1.5
S3_FILES = 5_000
S3_LATENCY = 0.02
S3_SECONDS = 3.0


def hdfs(binary: Path, tables: data.Data, args: argparse.Namespace) -> bool:
    tables.generate(args.queries)
    met, uploaded = True, set()
    with servers.hdfs(datanodes=1) as cluster:
        environment = process.environment(cluster.environment)
        hadoop = f"{cluster.configuration}{os.pathsep}{jars.classpath('hdfs')}"
        for name in args.queries:
            with tables.job(name) as local, blaming(f"{name} on HDFS"):
                path = f"/{local['query']['table']}/{local['query']['files']}"
                if path not in uploaded:
                    cluster.put(Path(local["folder"]), path)
                    uploaded.add(path)
                job = local | {"folder": cluster.root + path}
                compile_schema(job)
                with engines.java("java", job, hadoop, environment) as java:
                    runners = {
                        # Hadoop's client and the DataNode take longer to warm up than the peer alone.
                        "java": engines.warmed(java.run, 3 * engines.JIT_CPU_SECONDS),
                        "osmia": engines.warmed(engines.osmia(binary, job, environment=environment)),
                    }
                    answer = engines.osmia(binary, local)().output
                    results = compare(runners, local["query"]["merge"], args.runs, answer=answer)
            ours, theirs = results["osmia"], results["java"]
            met &= verdict(
                f"HDFS, {name}: Java {theirs.wall:.3f} s, osmia {ours.wall:.3f} s in {ours.rss_mb:.0f} MB; "
                f"{theirs.wall / ours.wall:.2f} times as fast, for a target of {HDFS_RATIO:g}",
                theirs.wall / ours.wall >= HDFS_RATIO,
            )
    return met


def s3(binary: Path, tables: data.Data, args: argparse.Namespace) -> bool:
    tables.generate(["per_file"])
    with (
        tables.job("per_file") as whole,
        servers.s3() as store,
        servers.proxy(store.port, latency=S3_LATENCY) as live,
        servers.proxy(store.port, latency=S3_LATENCY) as replayed,
        blaming("S3"),
    ):
        files = data.files(whole)[:S3_FILES]
        local = data.linked(whole, "upload", files)
        store.put(Path(local["folder"]), "/small")
        job = local | {"folder": f"{store.root}/small"}
        proxies = {"live": live, "replayed": replayed}
        replayed.recording = True
        runners = {
            name: engines.warmed(
                engines.osmia(binary, job, environment=process.environment(store.environment_through(proxy.port)))
            )
            for name, proxy in proxies.items()
        }
        replayed.recording = False
        for proxy in proxies.values():
            proxy.requests, proxy.waited = 0, 0
        results = compare(runners, local["query"]["merge"], args.runs, answer=engines.osmia(binary, local)().output)
    met = [
        verdict(
            f"S3, {name}: {len(files)} files in {proxy.requests // args.runs} requests of "
            f"{1000 * proxy.waited / proxy.requests:.0f} ms each; {results[name].wall:.2f} s and "
            f"{results[name].rss_mb:.0f} MB, for a target of {S3_SECONDS:g} s at {S3_LATENCY * 1000:g} ms",
            results[name].wall < S3_SECONDS,
        )
        for name, proxy in proxies.items()
    ]
    return all(met)


def main() -> bool:
    stores = {"hdfs": hdfs, "s3": s3}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--osmia", type=Path, metavar="PATH", required=True, help="a release build")
    parser.add_argument("--only", choices=list(stores))
    parser.add_argument(
        "--queries", nargs="+", default=HDFS_QUERIES, help=f"on HDFS (default: {' '.join(HDFS_QUERIES)})"
    )
    parser.add_argument("--runs", type=int, default=5)
    data.add_arguments(parser)
    args = parser.parse_args()
    tables = data.Data(args)
    tables.enter_venv()
    met = [measure(args.osmia.resolve(), tables, args) for name, measure in stores.items() if args.only in (name, None)]
    return all(met)


if __name__ == "__main__":
    script(main)
