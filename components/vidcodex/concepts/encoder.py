"""Turn texts into unit vectors, with a pretrained sentence encoder."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from vidcodex.errors import InputError
from vidcodex.utils.cache import PHRASES, memoize_texts
from vidcodex.utils.hub import from_disk_first

Encoder = Callable[[list[str]], NDArray[np.float32]]


def load_encoder(name: str) -> Encoder:
    from sentence_transformers import SentenceTransformer

    from vidcodex.concepts.encoder_graph import PROBES, as_graph

    try:
        model = from_disk_first(lambda: SentenceTransformer(name))
    except (OSError, TypeError, ValueError) as error:  # Half a download gives a TypeError.
        raise InputError(
            f"Cannot load the sentence encoder '{name}': {error}\n"
            "Set phrases.encoder to a model on huggingface.co, or to a folder that holds one."
        ) from error
    plain = partial(model.encode, batch_size=64, normalize_embeddings=True, show_progress_bar=False)
    # Other weights, or another device, would change these vectors.
    key = "vectors", name, plain(PROBES).tolist(), PHRASES.resolve()

    @cache
    def fastest() -> Encoder:
        # With `plain`, a vector's seventh digit depends on its batch, and so on what is cached.
        return (as_graph(model, plain) if model.device.type == "cpu" else None) or plain

    def embed(texts: list[str]) -> list[bytes]:
        return [vector.tobytes() for vector in fastest()(texts).astype(np.float32)]

    def encode(texts: list[str]) -> NDArray[np.float32]:
        vectors = memoize_texts(embed, texts, key=key)
        return np.frombuffer(b"".join(vectors), np.float32).reshape(len(texts), -1)

    return encode
