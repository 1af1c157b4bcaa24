"""Turn texts into unit vectors, with a pretrained sentence encoder."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vidcodex.concepts.memo import remembered
from vidcodex.errors import InputError
from vidcodex.files import value_hash
from vidcodex.privacy import from_disk_first

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

BATCH = 32
PROBE = "the quick brown fox jumps over the lazy dog"

Encoder = Callable[[list[str]], NDArray[np.float32]]


def load_encoder(name: str) -> Encoder:
    from sentence_transformers import SentenceTransformer

    try:
        model = from_disk_first(lambda: SentenceTransformer(name))
    except (OSError, TypeError, ValueError) as error:  # Half a download gives a TypeError.
        raise InputError(
            f"Cannot load the sentence encoder '{name}': {error}\n"
            "Set phrases.encoder to a model on huggingface.co, or to a folder that holds one."
        ) from error
    # Other weights, another device or another release of torch would all change this vector.
    version = value_hash(name, _embed(model, [PROBE])[0].hex())

    def encode(texts: list[str]) -> NDArray[np.float32]:
        vectors = remembered(partial(_embed, model), texts, kind="vectors", version=version)
        return np.frombuffer(b"".join(vectors), np.float32).reshape(len(texts), -1)

    return encode


def _embed(model: "SentenceTransformer", texts: list[str]) -> list[bytes]:
    """A vector's last digits depend on its batch's shape, so each length has only one shape.

    That also spends nothing on padding.
    """
    masks = model.preprocess(texts).get("attention_mask")  # A static encoder has none.
    lengths = np.zeros(len(texts)) if masks is None else masks.sum(dim=1).numpy()
    vectors: dict[str, bytes] = {}
    for length in np.unique(lengths):
        alike = [texts[index] for index in np.flatnonzero(lengths == length)]
        filled = alike + alike[:1] * (-len(alike) % BATCH)
        found = model.encode(
            filled, batch_size=BATCH, normalize_embeddings=True, show_progress_bar=False
        )
        vectors |= zip(filled, map(bytes, found.astype(np.float32)), strict=True)
    return [vectors[text] for text in texts]
