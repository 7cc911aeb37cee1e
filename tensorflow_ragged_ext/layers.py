"""Keras 3 layers for ragged inputs."""

from tensorflow_ragged_ext._keras.attention import AttentionPool
from tensorflow_ragged_ext._keras.concat import Concatenate, Tile
from tensorflow_ragged_ext._keras.embedding_bag import EmbeddingBag
from tensorflow_ragged_ext._keras.map import MapItems
from tensorflow_ragged_ext._keras.normalize import CaseFold, NormalizeText
from tensorflow_ragged_ext._keras.pack import Pack
from tensorflow_ragged_ext._keras.pool import Pool
from tensorflow_ragged_ext._keras.wordpiece import WordPieceTokenizer

__all__ = [
    "AttentionPool",
    "CaseFold",
    "Concatenate",
    "EmbeddingBag",
    "MapItems",
    "NormalizeText",
    "Pack",
    "Pool",
    "Tile",
    "WordPieceTokenizer",
]
