"""Makes records in the shapes of three public schemas: OpenTelemetry's traces, tf.Example and GTFS-realtime."""

import numpy as np

from wire import (
    EPOCH,
    Column,
    Rng,
    delimited,
    digits,
    fixed,
    integer,
    join,
    noise,
    pick,
    raw,
    repeat,
    skewed,
    varint,
    when,
    words,
)


def _attribute(number: int, key: bytes, value: Column) -> Column:
    keys = when(np.ones(len(value), bool), key, value)
    return delimited(number, delimited(1, keys), delimited(2, value))


def _spans(rng: Rng, n: int) -> Column:
    def text(share: float, key: bytes, choices: list[str]) -> Column:
        return when(rng.random(n) < share, _attribute(9, key, delimited(1, pick(rng, n, choices, 1.3))))

    start = EPOCH * 10**9 + np.cumsum(rng.integers(0, 10**6, n))
    hosts = delimited(1, delimited(1, pick(rng, n, words(21, 30))))
    trace = np.cumsum(rng.random(n) < 0.25)
    moment = delimited(11, fixed(1, start + 1000), delimited(2, pick(rng, n, ["retry", "exception", "cache.miss"])))
    return delimited(
        2,
        delimited(1, noise(rng, np.full(n + 1, 16)).take(trace)),
        delimited(2, noise(rng, np.full(n, 8))),
        when(rng.random(n) < 0.75, delimited(4, noise(rng, np.full(n, 8)))),
        delimited(5, pick(rng, n, [f"{verb} /{word}" for word in words(20, 60) for verb in ("GET", "POST")])),
        integer(6, 1 + skewed(rng, n, 3)),
        fixed(7, start),
        fixed(8, start + rng.lognormal(14, 1.5, n).astype(np.int64)),
        text(0.7, b"http.request.method", ["GET", "POST", "PUT", "DELETE"]),
        text(0.7, b"http.route", [f"/api/{word}/:id" for word in words(22, 200)]),
        when(rng.random(n) < 0.7, _attribute(9, b"http.status", integer(3, 200 + 100 * skewed(rng, n, 4, 3)))),
        text(0.3, b"db.statement", [f"SELECT * FROM {word} WHERE id = ? LIMIT 1" for word in words(23, 90)]),
        text(0.9, b"server.address", [f"{word}.internal" for word in words(24, 40)]),
        when(rng.random(n) < 0.4, _attribute(9, b"cache.hit", integer(2, rng.integers(0, 2, n)))),
        when(rng.random(n) < 0.2, _attribute(9, b"sample.rate", fixed(4, rng.integers(1, 9, n) / 8))),
        when(rng.random(n) < 0.05, _attribute(9, b"replicas", delimited(5, hosts, hosts))),
        when(rng.random(n) < 0.15, moment),
        delimited(15, when(rng.random(n) < 0.04, integer(3, np.full(n, 2)))),
    )


def traces(rng: Rng, row: np.ndarray) -> Column:
    source_counts = 1 + rng.poisson(0.7, len(row))
    n = int(source_counts.sum())
    scope_counts = 1 + rng.poisson(0.5, n)
    scopes = int(scope_counts.sum())
    span_counts = 1 + rng.poisson(15, scopes)
    library = delimited(1, pick(rng, scopes, [f"io.{word}.tracing" for word in words(25, 12)]))
    scope = delimited(2, delimited(1, library), repeat(_spans(rng, int(span_counts.sum())), span_counts))
    resource = delimited(
        1,
        _attribute(1, b"service.name", delimited(1, pick(rng, n, words(26, 50)))),
        _attribute(1, b"host.name", delimited(1, b"node-", digits(skewed(rng, n, 900)))),
    )
    return repeat(delimited(1, resource, repeat(scope, scope_counts)), source_counts)


def examples(rng: Rng, row: np.ndarray) -> Column:
    """An image is noise, since a real one is compressed already."""
    n = len(row)
    boxes = 4 * (1 + rng.poisson(4, n))

    def integers(values: np.ndarray) -> Column:
        return delimited(3, delimited(1, varint(values)))

    def floats(counts: np.ndarray) -> Column:
        return delimited(2, delimited(1, repeat(raw(rng.random(counts.sum(), np.float32)), counts)))

    features = {
        b"image": delimited(1, delimited(1, noise(rng, rng.integers(50_000, 150_000, n)))),
        b"format": delimited(1, delimited(1, pick(rng, n, ["jpeg", "png"], 3))),
        b"label": integers(skewed(rng, n, 100, 0.5)),
        b"width": integers(rng.integers(200, 900, n)),
        b"boxes": floats(boxes),
        b"embedding": floats(np.full(n, 256)),
    }
    return delimited(1, *(_attribute(1, key, value) for key, value in features.items()))


def transit(rng: Rng, row: np.ndarray) -> Column:
    entity_counts = rng.poisson(220, len(row))
    n = int(entity_counts.sum())
    made = np.repeat(EPOCH + row * 30, entity_counts)
    has_calls = rng.random(n) < 0.5
    call_counts = has_calls * (1 + rng.poisson(17, n))
    calls = int(call_counts.sum())
    route = skewed(rng, n, 150, 0.6)
    number = np.arange(calls) - np.repeat(np.cumsum(call_counts) - call_counts, call_counts)
    delay = np.repeat(rng.normal(40, 90, n).astype(np.int64), call_counts) + number // 4 * 5
    time = np.repeat(made, call_counts) + number * 90 + delay
    call = delimited(
        2,
        integer(1, 1 + number),
        delimited(2, integer(1, delay), integer(2, time)),
        when(rng.random(calls) < 0.8, delimited(3, integer(1, delay), integer(2, time + 20))),
        delimited(4, digits(10_000 + np.repeat(route, call_counts) * 50 + number)),
        when(rng.random(calls) < 0.5, integer(5, skewed(rng, calls, 3, 4))),
    )
    trip = delimited(
        1,
        delimited(1, b"trip-", digits(route * 1000 + rng.integers(0, 40, n))),
        delimited(3, digits(20231114 + made % 2)),
        integer(4, skewed(rng, n, 3, 4)),
        delimited(5, b"R", digits(route)),
    )
    place = delimited(2, *(fixed(number, rng.random(n, np.float32) + 40) for number in (1, 2, 5)))
    body = when(
        has_calls,
        delimited(3, trip, repeat(call, call_counts), integer(4, made)),
        delimited(4, trip, place, integer(5, made)),
    )
    entity = delimited(2, delimited(1, digits(np.arange(n) % 1000)), body)
    header = delimited(1, delimited(1, pick(rng, len(row), ["2.0"])), integer(3, EPOCH + row * 30))
    return join(header, repeat(entity, entity_counts))
