"""Fused ops for ragged tensors, and Unicode normalization with offsets back to the source."""

from tensorflow_ragged_ext import layers
from tensorflow_ragged_ext._core.internals import hide_from_autograph as _hide_from_autograph
from tensorflow_ragged_ext._core.portable import portable
from tensorflow_ragged_ext._keras.distribute import accept_ragged_batches as _accept_ragged_batches
from tensorflow_ragged_ext._keras.export import export_saved_model
from tensorflow_ragged_ext._keras.functions import returns_tensors as _returns_tensors
from tensorflow_ragged_ext._keras.functions import with_keras_tensors as _with_keras_tensors
from tensorflow_ragged_ext._ragged.arrow import from_arrow, to_arrow
from tensorflow_ragged_ext._ragged.attention import attention_pool
from tensorflow_ragged_ext._ragged.concat import concat, infer_concat_spec, stack
from tensorflow_ragged_ext._ragged.containers import from_padded
from tensorflow_ragged_ext._ragged.cumsum import cumsum
from tensorflow_ragged_ext._ragged.dot import dot, weighted_sum
from tensorflow_ragged_ext._ragged.embedding_bag import embedding_bag
from tensorflow_ragged_ext._ragged.gather import gather, gather_nd
from tensorflow_ragged_ext._ragged.logic import reduce_all, reduce_any
from tensorflow_ragged_ext._ragged.map import infer_map_spec, map_values
from tensorflow_ragged_ext._ragged.map_items import map_items
from tensorflow_ragged_ext._ragged.mask import boolean_mask
from tensorflow_ragged_ext._ragged.pack import pack
from tensorflow_ragged_ext._ragged.pack_examples import pack_examples
from tensorflow_ragged_ext._ragged.positions import positions
from tensorflow_ragged_ext._ragged.reduce import (
    argmax,
    argmin,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_std,
    reduce_sum,
    reduce_variance,
)
from tensorflow_ragged_ext._ragged.repeat import repeat
from tensorflow_ragged_ext._ragged.reverse import reverse
from tensorflow_ragged_ext._ragged.sample import sample_excluding, shuffle
from tensorflow_ragged_ext._ragged.search import isin, searchsorted
from tensorflow_ragged_ext._ragged.slice import slice_rows
from tensorflow_ragged_ext._ragged.softmax import log_softmax, reduce_logsumexp, softmax
from tensorflow_ragged_ext._ragged.sort import argsort, sort, top_k
from tensorflow_ragged_ext._ragged.take import take_along_axis
from tensorflow_ragged_ext._ragged.tile import infer_tile_spec, tile
from tensorflow_ragged_ext._ragged.unique import unique
from tensorflow_ragged_ext._ragged.where import where
from tensorflow_ragged_ext._ragged.windows import split_rows, windows
from tensorflow_ragged_ext._text.normalize import (
    UNICODE_VERSION,
    case_fold_utf8,
    case_fold_utf8_with_offsets_map,
    normalize_utf8,
    normalize_utf8_with_offsets_map,
)
from tensorflow_ragged_ext._text.offsets import (
    byte_to_char_offsets,
    char_to_byte_offsets,
    find_normalized_spans,
    find_source_offsets,
    find_source_spans,
)
from tensorflow_ragged_ext._text.spans import find_token_spans, substr
from tensorflow_ragged_ext._text.split import split_with_offsets
from tensorflow_ragged_ext._text.wordpiece import WordPieceTokenizer

__all__ = [
    "UNICODE_VERSION",
    "WordPieceTokenizer",
    "argmax",
    "argmin",
    "argsort",
    "attention_pool",
    "boolean_mask",
    "byte_to_char_offsets",
    "case_fold_utf8",
    "case_fold_utf8_with_offsets_map",
    "char_to_byte_offsets",
    "concat",
    "cumsum",
    "dot",
    "embedding_bag",
    "export_saved_model",
    "find_normalized_spans",
    "find_source_offsets",
    "find_source_spans",
    "find_token_spans",
    "from_arrow",
    "from_padded",
    "gather",
    "gather_nd",
    "infer_concat_spec",
    "infer_map_spec",
    "infer_tile_spec",
    "isin",
    "layers",
    "log_softmax",
    "map_items",
    "map_values",
    "normalize_utf8",
    "normalize_utf8_with_offsets_map",
    "pack",
    "pack_examples",
    "portable",
    "positions",
    "reduce_all",
    "reduce_any",
    "reduce_logsumexp",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_std",
    "reduce_sum",
    "reduce_variance",
    "repeat",
    "reverse",
    "sample_excluding",
    "searchsorted",
    "shuffle",
    "slice_rows",
    "softmax",
    "sort",
    "split_rows",
    "split_with_offsets",
    "stack",
    "substr",
    "take_along_axis",
    "tile",
    "to_arrow",
    "top_k",
    "unique",
    "weighted_sum",
    "where",
    "windows",
]

for _name in __all__:
    if callable(_member := globals()[_name]):
        _hide_from_autograph(_member)
        if _returns_tensors(_member):
            globals()[_name] = _with_keras_tensors(_member)
for _name in ("tokenize", "tokenize_with_offsets", "detokenize"):
    setattr(WordPieceTokenizer, _name, _with_keras_tensors(getattr(WordPieceTokenizer, _name)))
_accept_ragged_batches()
