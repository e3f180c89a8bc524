#!/usr/bin/env python3
"""Generates the tables of the race. Needs numpy and pyarrow."""

import re
from itertools import permutations
from pathlib import Path

import numpy as np
import pyarrow as pa

from public_shapes import examples, traces, transit
from wire import (
    EPOCH,
    Column,
    Rng,
    Table,
    delimited,
    digits,
    fixed,
    hexadecimal,
    integer,
    join,
    main,
    pick,
    raw,
    repeat,
    skewed,
    varint,
    when,
    words,
    zigzag,
)

NULL = rb"\N"
COUNTRIES = (
    "CN US IN BR ID JP DE GB RU FR MX KR VN TR IT ES CA TH PH PL "
    "AU NL EG AR NG ZA SE MY CO UA PK SA CL BE CH AT NO NZ IE IS"
).split()
STATUSES = np.array([200, 304, 404, 302, 500, 403, 204, 503, 400, 429])
SYSTEMS = ["Android 14", "iOS 17.4", "Windows 11", "Android 13", "iOS 16.7", "macOS 14.4", "Android 11", "Linux"]


def nonzero(number: int, values: np.ndarray) -> Column:
    return when(values != 0, integer(number, values))


def _dump_fields(rng: Rng, row: np.ndarray) -> list[tuple[np.ndarray, np.ndarray | Column]]:
    """For each field of Dump in order, which records have it, and its integers or bytes."""
    n = len(row)
    always = np.ones(n, bool)
    routes = [f"/{top}/{leaf}/" for leaf in words(1, 60) for top in ("api/v2/catalog", "shop", "static/images")]
    agents = [
        f"Mozilla/5.0 ({system}) WebKit/537.36 {browser}/{version}.0 Mobile Safari"
        for version in range(124, 110, -1)
        for browser in ("Chrome", "Edge")
        for system in SYSTEMS
    ]
    sites = [f"https://www.{word}.com/search" for word in words(2, 500)]
    options = ["?lang=en&view=list", "?lang=zh", "?sort=price&page=1", "?source=newsletter"]
    return [
        (always, 9_000_000_000 + row),
        (always, EPOCH * 1000 + row * 4 + rng.integers(0, 4, n)),
        (rng.random(n) < 0.8, 10_000 + skewed(rng, n, 1_000_000) * 7919 % 900_000_000),
        (always, STATUSES[skewed(rng, n, len(STATUSES), 1.8)]),
        (always, pick(rng, n, COUNTRIES, 1.3)),
        (
            always,
            join(
                pick(rng, n, routes, 1.3),
                digits(skewed(rng, n, 200_000) * 37 + 100),
                when(rng.random(n) < 0.6, pick(rng, n, options)),
            ),
        ),
        (always, pick(rng, n, agents)),
        (rng.random(n) < 0.4, pick(rng, n, sites, 1.3)),
        (always, rng.lognormal(4, 1.1, n).astype(np.int64)),
        (rng.random(n) < 0.9, rng.lognormal(8.5, 1.6, n).astype(np.int64)),
        (rng.random(n) < 0.6, raw(rng.integers(0, 2**64, n, np.uint64))),
    ]


def dump(rng: Rng, row: np.ndarray) -> Column:
    pieces = []
    for number, (present, values) in enumerate(_dump_fields(rng, row), 1):
        encode = integer if isinstance(values, np.ndarray) else delimited
        pieces.append(when(present, encode(number, values)))
    return join(*pieces)


def dump_lines(rng: Rng, row: np.ndarray) -> Column:
    *fields, (has_token, token) = _dump_fields(rng, row)
    pieces = []
    for present, values in fields:
        pieces += [when(present, digits(values) if isinstance(values, np.ndarray) else values, NULL), b"\t"]
    return join(*pieces, when(has_token, hexadecimal(token), NULL), b"\n")


def events(rng: Rng, row: np.ndarray) -> Column:
    n = len(row)
    screen = skewed(rng, n, 5)
    device = join(
        delimited(1, pick(rng, n, SYSTEMS)),
        delimited(2, pick(rng, n, [f"{word.title()} Pro" for word in words(3, 150)], 1.4)),
        nonzero(3, np.array([0, 1, 0, 2, 1])[screen]),
        delimited(
            4,
            integer(1, np.array([390, 1920, 412, 820, 2560])[screen]),
            integer(2, np.array([844, 1080, 915, 1180, 1440])[screen]),
        ),
    )
    item_counts = rng.poisson(2.3, n)
    product = skewed(rng, item_counts.sum(), 100_000, 1.25)
    categories = pa.array([f"home/{word}" for word in words(4, 48)], pa.binary())
    titles = pa.array(words(5, 211), pa.binary())
    item = delimited(
        6,
        delimited(1, b"SKU-", digits(1_000_000 + product * 71)),
        delimited(2, categories.take(product % 48)),
        delimited(3, titles.take(product % 211), b" ", titles.take(product * 7 % 199), b", standard"),
        integer(4, 1 + skewed(rng, len(product), 9, 2.2)),
        integer(5, 99 + product * 7717 % 400 * 100),
    )
    experiment_counts = rng.integers(1, 9, n)
    experiments = varint(1000 + skewed(rng, experiment_counts.sum(), 200, 1.4))
    attrs = [
        when(
            rng.random(n) < share,
            delimited(8, delimited(1, pick(rng, n, [key])), delimited(2, pick(rng, n, values, 1.4))),
        )
        for key, share, values in (
            ("locale", 0.95, ["en-US", "zh-CN", "es-ES", "pt-BR", "de-DE", "ja-JP"]),
            ("page", 0.9, [f"/shop/{word}" for word in words(6, 300)]),
            ("campaign", 0.5, [f"spring-{word}" for word in words(7, 80)]),
            ("app_version", 0.6, [f"7.{minor}.0" for minor in range(30, 10, -1)]),
        )
    ]
    millis = row * 9 + rng.integers(0, 9, n)
    return join(
        integer(1, 5_000_000_000 + row),
        delimited(2, integer(1, EPOCH + millis // 1000), nonzero(2, millis % 1000 * 1_000_000)),
        nonzero(3, skewed(rng, n, 5, 1.5)),
        delimited(4, b"visit-", digits((row // 8 + rng.integers(0, 40, n)) * 2_654_435_761 % 10**10)),
        delimited(5, device),
        repeat(item, item_counts),
        delimited(7, repeat(experiments, experiment_counts)),
        *attrs,
        when(rng.random(n) < 0.5, fixed(9, rng.random(n))),
    )


def _scalar(rng: Rng, n: int, kind: str, number: int, share: float) -> Column:
    """n values of one field of Wide, of which `share` are not zero."""
    size = 1 + rng.lognormal(3, 1.5, n).astype(np.int64)
    match kind:
        case "string":
            column = delimited(number, pick(rng, n, words(number, 60), 1.3))
        case "bool":
            column, share = integer(number, np.ones(n)), share / 2
        case "sint32":
            column = zigzag(number, size * rng.choice([-1, 1], n))
        case "double":
            column = fixed(number, size / 8)
        case "float":
            column = fixed(number, (size / 100).astype(np.float32))
        case "fixed64":
            column = fixed(number, size * 4096)
        case _:
            column = integer(number, size * (1021 if kind == "int64" else 1))
    return when(rng.random(n) < share, column)


def wide(rng: Rng, row: np.ndarray) -> Column:
    """Six groups describe an entity drawn from a skewed population; four are measured afresh per record."""
    n = len(row)
    fields = re.findall(r"(\w+) \w+ = (\d+);", Path(__file__).with_name("wide.proto").read_text())
    groups = [fields[start : start + 10] for start in range(0, 100, 10)]
    pieces = []
    for seed, (group, population) in enumerate(zip(groups[:6], (400, 30, 2000, 500, 50_000, 1000), strict=True)):
        same = np.random.default_rng(seed)
        entities = join(*(_scalar(same, population, kind, int(number), 0.95) for kind, number in group))
        pieces.append(entities.take(skewed(rng, n, population, 1.4)))
    for group, share in zip(groups[6:], (0.95, 0.7, 0.5, 0.1), strict=True):
        pieces += [_scalar(rng, n, kind, int(number), share) for kind, number in group]
    return join(*pieces)


def scattered(rng: Rng, row: np.ndarray) -> Column:
    """Three writers, each with a field order of its own, take turns at random."""
    n = len(row)
    fields = [
        integer(70001, 1 + rng.lognormal(7, 1.5, n).astype(np.int64)),
        delimited(2047, pick(rng, n, [f"{word.title()} Trading Company" for word in words(8, 400)], 1.3)),
        integer(536870911, skewed(rng, n, 100, 0.8)),
        delimited(300500, pick(rng, n, ["card", "wallet", "transfer", "voucher", "invoice"])),
        integer(9, 7_000_000_000 + row),
        when(rng.random(n) < 0.3, delimited(18999, pick(rng, n, [f"held for {word}" for word in words(9, 90)]))),
        when(rng.random(n) < 0.7, integer(40000000, skewed(rng, n, 500))),
        delimited(2048, b"terminal-", digits(100_000 + skewed(rng, n, 20_000))),
        when(rng.random(n) < 0.5, integer(116, 1 + skewed(rng, n, 5, 2))),
        when(rng.random(n) < 0.9, delimited(262144, pick(rng, n, words(10, 300), 1.3))),
        integer(20000, 10_000 + skewed(rng, n, 1_000_000) * 7919 % 900_000_000),
        integer(1001, EPOCH * 1000 + row * 3),
        delimited(33554432, pick(rng, n, [f"catalog/{word}/standard-edition" for word in words(11, 200)], 1.3)),
        when(rng.random(n) < 0.2, integer(5150, skewed(rng, n, 1000))),
    ]
    first, second, third = (
        join(*(fields[i] for i in np.random.default_rng(seed).permutation(len(fields)))) for seed in range(3)
    )
    writer = skewed(rng, n, 3)
    return when(writer == 0, first, when(writer == 1, second, third))


def untidy(rng: Rng, row: np.ndarray) -> Column:
    """Three parts, in any of their six orders."""
    n = len(row)
    flag_counts, hop_counts, label_counts = rng.poisson(3, n), rng.poisson(2.5, n), rng.poisson(1.5, n)
    hops = int(hop_counts.sum())
    code_counts = rng.poisson(1.5, hops)
    hop = delimited(
        8,
        delimited(1, pick(rng, hops, [f"{word}.internal" for word in words(12, 60)])),
        integer(2, rng.lognormal(3, 1.2, hops).astype(np.int64)),
        repeat(integer(3, STATUSES[skewed(rng, int(code_counts.sum()), len(STATUSES), 1.8)]), code_counts),
    )
    gateway = join(
        integer(1, 3_000_000_000 + row),
        integer(2, EPOCH * 1000 + row * 5),
        delimited(5, pick(rng, n, [f"/api/v2/{word}/" for word in words(13, 150)]), digits(skewed(rng, n, 90_000))),
        delimited(
            6,
            delimited(1, pick(rng, n, [f"Shop/7.1 ({system})" for system in SYSTEMS])),
            delimited(2, pick(rng, n, COUNTRIES, 1.3)),
            when(rng.random(n) < 0.6, integer(3, 700 + skewed(rng, n, 30))),
        ),
        repeat(integer(7, 100 + skewed(rng, int(flag_counts.sum()), 400)), flag_counts),
    )
    service = join(
        delimited(3, pick(rng, n, words(14, 40))),
        integer(4, STATUSES[skewed(rng, n, len(STATUSES), 1.8)]),
        repeat(hop, hop_counts),
        when(rng.random(n) < 0.7, delimited(99, pick(rng, n, [f"build-{word}" for word in words(15, 9)]))),
    )
    meter = join(
        when(rng.random(n) < 0.9, integer(9, rng.lognormal(8.5, 1.6, n).astype(np.int64))),
        repeat(delimited(20, pick(rng, int(label_counts.sum()), words(16, 70))), label_counts),
        when(rng.random(n) < 0.5, fixed(21, rng.integers(1, 99, n) / 16)),
        when(rng.random(n) < 0.3, integer(22, rng.integers(-5, 6, n))),
    )
    order, records = rng.integers(0, 6, n), join(gateway, service, meter)
    for number, parts in enumerate(permutations([gateway, service, meter])):
        records = when(order == number, join(*parts), records)
    return records


if __name__ == "__main__":
    main(
        {
            "dump": Table(dump, 2_000_000, big_and_small=True, lines=dump_lines),
            "events": Table(events, 1_000_000),
            "wide": Table(wide, 640_000),
            "scattered": Table(scattered, 2_000_000),
            "untidy": Table(untidy, 1_560_000),
            "traces": Table(traces, 35_000, codecs=True),
            "examples": Table(examples, 3_000, codecs=True),
            "transit": Table(transit, 3_600, codecs=True),
        },
        __file__,
    )
