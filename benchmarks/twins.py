"""The example jobs on TensorFlow and TF Text alone, written the fastest way that we know.

They work on flat values wherever they can, since stock ragged operations cost many more nodes.
"""

from typing import Any

import tensorflow as tf

import tensorflow_ragged_ext as rx
from examples import click_histories, language_model, question_answering
from examples.click_histories import ITEMS, NEGATIVES, SESSION_LENGTH, SESSIONS
from examples.prepare_text import SPECIAL_TOKENS, stock_tokenizer


def question_features(tokenizer: rx.WordPieceTokenizer) -> question_answering.Step:
    stock, length, step = (
        stock_tokenizer(tokenizer),
        question_answering.LENGTH,
        question_answering.STEP,
    )
    pad, first, separator = map(tokenizer.token_to_id, SPECIAL_TOKENS)

    def prepare(batch: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        question = stock.tokenize(batch["question"])
        ids, starts, ends = stock.tokenize_with_offsets(batch["context"])
        start, end = (
            tf.cast(
                tf.strings.length(
                    tf.strings.substr(
                        batch["context"], 0 * batch[name], batch[name], unit="UTF8_CHAR"
                    )
                ),
                tf.int64,
            )
            for name in ("start", "end")
        )
        asked, tokens = (
            tf.minimum(question.row_lengths(), question_answering.LONGEST_QUESTION),
            ids.row_lengths(),
        )
        sizes = length - 3 - asked
        numbers = tf.ragged.range(
            tf.where(tokens > 0, 1 + (tf.maximum(tokens - sizes, 0) + step - 1) // step, 0)
        )
        example, skipped = numbers.value_rowids(), numbers.values[:, None] * step

        def each(of_examples: tf.Tensor) -> tf.Tensor:
            return tf.gather(of_examples, example)[:, None]

        column = tf.range(length, dtype=tf.int64)[None]
        begin = each(asked) + 2
        stop = begin + tf.minimum(each(sizes), each(tokens) - skipped)
        in_context = (column >= begin) & (column < stop)
        source = tf.where(in_context, each(ids.row_starts()) + skipped + column - begin + 1, 0)
        ids_at, starts_at, ends_at = (
            tf.gather(tf.pad(rows.values, [[1, 0]]), source) for rows in (ids, starts, ends)
        )
        questions = tf.gather(
            tf.pad(
                question.to_tensor(shape=[None, length - 1]),
                [[0, 0], [1, 0]],
                constant_values=first,
            ),
            example,
        )
        others = tf.where(column < begin - 1, questions, tf.where(column <= stop, separator, pad))
        owner = ids.value_rowids()
        overlaps = (ends.values > tf.gather(start, owner)) & (starts.values < tf.gather(end, owner))
        whole = tf.math.unsorted_segment_sum(tf.cast(overlaps, tf.int32), owner, ids.nrows())
        found = (ends_at > each(start)) & (starts_at < each(end))
        count, first_token = (
            tf.reduce_sum(tf.cast(found, tf.int32), 1),
            tf.argmax(found, 1, tf.int32),
        )
        is_whole = (count > 0) & (count == tf.gather(whole, example))
        return {
            "ids": tf.where(in_context, ids_at, others),
            "starts": starts_at,
            "ends": ends_at,
            "mask": column <= stop,
            "segment_ids": tf.cast((column >= begin) & (column <= stop), tf.int32),
            "example": example,
            "first_token": tf.where(is_whole, first_token, 0),
            "last_token": tf.where(is_whole, first_token + count - 1, 0),
        }

    return prepare


def packed_rows(tokenizer: rx.WordPieceTokenizer) -> language_model.Step:
    stock, length = stock_tokenizer(tokenizer), language_model.LENGTH
    pad, end = map(tokenizer.token_to_id, ("[PAD]", "[SEP]"))

    def prepare(documents: tf.Tensor) -> dict[str, tf.Tensor]:
        ids = stock.tokenize(documents)
        ids = tf.concat([ids, tf.fill([ids.nrows(), 1], end)], 1).with_row_splits_dtype(tf.int32)
        starts = tf.ragged.range(ids.row_starts(), ids.row_limits(), length).values
        sizes = tf.concat([starts[1:], ids.row_splits[-1:]], 0) - starts
        order = tf.argsort(sizes, direction="DESCENDING", stable=True)
        starts, sizes = tf.gather(starts, order), tf.gather(sizes, order)
        # XLA compiles for each size, so sizes are rounded up to a power of two.
        count = tf.size(sizes)
        padded = tf.cast(
            2 ** tf.math.ceil(tf.math.log(tf.cast(count, tf.float32) + 1) / tf.math.log(2.0)),
            tf.int32,
        )
        row, offset, number = tf.unstack(
            _best_fit(tf.pad(sizes, [[0, padded - count]]))[:count], 3, 1
        )
        positions = tf.ragged.range(sizes)
        piece, positions = positions.value_rowids(), positions.values
        targets = (tf.gather(row * length + offset, piece) + positions)[:, None]
        shape = (tf.reduce_max(row) + 1) * length

        def scatter(values: tf.Tensor) -> tf.Tensor:
            return tf.reshape(tf.scatter_nd(targets, values, [shape]), [-1, length])

        values = tf.gather(ids.values, tf.gather(starts, piece) + positions)
        return {
            "values": scatter(values - pad) + pad,
            "segment_ids": scatter(tf.gather(number, piece)),
            "positions": scatter(positions),
        }

    return prepare


@tf.function(jit_compile=True, autograph=False)
def _best_fit(sizes: tf.Tensor) -> tf.Tensor:
    """Each piece's row, its offset there, and its number in that row."""
    length, rows = language_model.LENGTH, tf.range(tf.size(sizes))

    def place(i: tf.Tensor, room: tf.Tensor, counts: tf.Tensor, places: Any) -> tuple[Any, ...]:
        row = tf.argmin(tf.where(room >= sizes[i], room, length + 1), output_type=tf.int32)
        chosen = tf.cast(tf.equal(rows, row), tf.int32)
        places = places.write(i, tf.stack([row, length - room[row], counts[row] + 1]))
        return i + 1, room - chosen * sizes[i], counts + chosen, places

    first = (
        0,
        tf.fill(tf.shape(sizes), length),
        0 * sizes,
        tf.TensorArray(tf.int32, tf.size(sizes)),
    )
    return tf.while_loop(lambda i, *_: i < tf.size(sizes), place, first)[-1].stack()


def click_features(clicks: click_histories.Clicks, seed: tf.Tensor) -> dict[str, tf.Tensor]:
    times, users = clicks["time"], clicks["time"].nrows()
    # Sorting padded rows is faster than one sort of all the clicks.
    order = tf.argsort(times.to_tensor(tf.int64.max), stable=True)
    is_click = tf.sequence_mask(times.row_lengths())
    order = tf.boolean_mask(tf.cast(order, tf.int64) + times.row_starts()[:, None], is_click)
    keys, numbers = tf.unique(
        times.value_rowids() * ITEMS + tf.gather(clicks["item"].values, order)
    )
    order = tf.gather(
        order, tf.math.unsorted_segment_min(tf.range(tf.size(numbers)), numbers, tf.size(keys))
    )
    user, time = keys // ITEMS, tf.gather(times.values, order)
    begins = (user != tf.pad(user, [[1, 0]], constant_values=-1)[:-1]) | (
        time - tf.roll(time, 1, 0) > click_histories.SESSION_GAP_SECONDS
    )
    session = tf.cumsum(tf.cast(begins, tf.int64)) - 1

    def place_among_latest(groups: tf.Tensor, kept: int) -> tf.Tensor:
        """Each item's place among the last `kept` of its group; negative for earlier ones."""
        index = tf.range(tf.size(groups, tf.int64))
        first = tf.maximum(
            tf.math.segment_min(index, groups), tf.math.segment_max(index, groups) + 1 - kept
        )
        return index - tf.gather(first, groups)

    row = tf.gather(place_among_latest(tf.boolean_mask(user, begins), SESSIONS), session)
    column = place_among_latest(session, SESSION_LENGTH)
    kept = tf.where((row >= 0) & (column >= 0))[:, 0]
    targets, order = tf.gather(tf.stack([user, row, column], 1), kept), tf.gather(order, kept)
    shape = [users, SESSIONS, SESSION_LENGTH]
    result = {
        name: tf.scatter_nd(targets, tf.gather(rows.values, order), shape)
        for name, rows in clicks.items()
    }
    # Draws which unseen item to take, and then counts the seen ones below it.
    seen = tf.RaggedTensor.from_value_rowids(keys % ITEMS, user, users, validate=False)
    ordered = tf.sort(seen.to_tensor(4 * ITEMS))
    unseen = tf.cast(ITEMS - 1 - seen.row_lengths(), tf.float32)[:, None]
    drawn = 1 + tf.cast(tf.random.stateless_uniform([users, NEGATIVES], seed) * unseen, tf.int64)
    below = ordered - tf.range(tf.shape(ordered, tf.int64)[1])
    return result | {"negatives": drawn + tf.searchsorted(below, drawn, "right", tf.int64)}
