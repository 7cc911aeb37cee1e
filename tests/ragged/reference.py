"""What each op means, in plain Python on nested lists."""

import math

import numpy as np


def at_depth(depth, function, *nests):
    """Applies `function` to the corresponding lists `depth` levels down."""
    if depth == 0:
        return function(*nests)
    return [at_depth(depth - 1, function, *items) for items in zip(*nests, strict=True)]


def by_column(function, inner):
    """Makes a function of a row of scalars work on each column of a row of dense items."""

    def apply(row):
        items = np.array(row, object).reshape(len(row), math.prod(inner))
        results = [function(list(column)) for column in items.T]
        model = function([0] * len(row))
        size = [len(model)] if isinstance(model, list) else []
        columns = np.array(results, object).reshape(math.prod(inner), *size)
        return columns.T.reshape([*size, *inner]).tolist()

    return apply


def tile(nested, multiples):
    return [tile(item, multiples[1:]) for item in nested] * multiples[0] if multiples else nested


def concat(nests, axis, prepend=(), append=()):
    return at_depth(axis, lambda *rows: [*prepend, *(x for r in rows for x in r), *append], *nests)


def stack(nests, axis):
    return at_depth(axis, lambda *items: list(items), *nests)


def pack(rows, length, start, separator, end, pad, pad_left, truncate_left, waterfall):
    room = length - len(start) - len(separator) * (len(rows) - 1) - len(end)
    kept = [0] * len(rows)
    for turn in range(len(rows) * length):
        segment = turn // length if waterfall else turn % len(rows)
        if sum(kept) < room and kept[segment] < len(rows[segment]):
            kept[segment] += 1
    cells = [(value, True, 0) for value in start]
    for segment, (row, count) in enumerate(zip(rows, kept, strict=True)):
        items = row[len(row) - count :] if truncate_left else row[:count]
        after = end if segment == len(rows) - 1 else separator
        cells += [(value, True, segment) for value in [*items, *after]]
    padding = [(pad, False, 0)] * (length - len(cells))
    return padding + cells if pad_left else cells + padding


def gather(params, indices, axis, batch_dims, depth):
    """`depth` is the number of dimensions that `indices` has after the batch."""
    if batch_dims > 0:
        pairs = zip(params, indices, strict=True)
        return [gather(p, i, axis - 1, batch_dims - 1, depth) for p, i in pairs]
    return at_depth(axis, lambda row: at_depth(depth, row.__getitem__, indices), params)


def windows(row, size, step):
    found = []
    for start in range(0, len(row), step):
        found.append(row[start : start + size])
        if start + size >= len(row):
            break
    return found


def pack_examples(examples, length, best_fit):
    """The pieces in each row."""
    pieces = [row[i : i + length] for row in examples for i in range(0, len(row), length)]
    rows = []
    for piece in sorted(pieces, key=len, reverse=True) if best_fit else pieces:
        tried = rows if best_fit else rows[-1:]
        fitting = [row for row in tried if sum(map(len, row)) + len(piece) <= length]
        if fitting:
            max(fitting, key=lambda row: sum(map(len, row))).append(piece)
        else:
            rows.append([piece])
    return rows


def order_key(value):
    return (1, 0) if value != value else (0, value)


def argsort(row, descending=False):
    return sorted(range(len(row)), key=lambda i: order_key(row[i]), reverse=descending)


def first_indices(row):
    first = {}
    for place, item in enumerate(row):
        first.setdefault(tuple(map(order_key, np.array(item, object).ravel())), place)
    return list(first.values())


def cumsum(row, exclusive, reverse):
    sums = [0]
    for value in row[::-1] if reverse else row:
        sums.append(sums[-1] + value)
    sums = sums[:-1] if exclusive else sums[1:]
    return sums[::-1] if reverse else sums


def log_softmax(row):
    shifted = np.array(row, float) - np.max(np.array(row, float), initial=-np.inf)
    return list(shifted - np.log(np.exp(shifted).sum()))


def embedding_bag(table, ids, weights, combiner):
    weights = np.array(weights, float)
    rows = np.moveaxis(np.moveaxis(table[ids], 0, -1) * weights, -1, 0)
    divisor = {"mean": weights.sum(), "sqrtn": np.sqrt((weights**2).sum())}.get(combiner, 1)
    if not ids or divisor == 0:
        return np.zeros(table.shape[1:]).tolist()
    return (rows.max(0) if combiner == "max" else rows.sum(0) / divisor).tolist()
