"""The published vocabularies that the tokenizer is tested and timed with."""

import contextlib
from pathlib import Path

from huggingface_hub import hf_hub_download

MODELS = {
    "uncased": "google-bert/bert-base-uncased",
    "multilingual": "google-bert/bert-base-multilingual-cased",
}


def download(model: str) -> Path | None:
    """Returns a folder with the model's vocab.txt and tokenizer.json, or None when offline."""
    # Looking in the cache first spares a request on every later run.
    for cached_only in (True, False):
        with contextlib.suppress(OSError):
            for name in ("vocab.txt", "tokenizer.json"):
                path = hf_hub_download(MODELS[model], name, local_files_only=cached_only)
            return Path(path).parent
    return None
