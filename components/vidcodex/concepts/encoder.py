"""Turn texts into unit vectors, with a pretrained sentence encoder.

On a CPU it runs in ONNX Runtime, which is nearly twice as fast as torch. A batch holds texts of one
length, so nothing is spent on padding, and no vector depends on the others in its batch.
"""

import logging
import tempfile
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from torch import Tensor, nn

from vidcodex.concepts.anchors import Encoder
from vidcodex.errors import InputError
from vidcodex.utils.cache import PHRASES, memoize_texts
from vidcodex.utils.onnx_export import export_graph
from vidcodex.utils.parallel import map_on_cores
from vidcodex.utils.privacy import from_disk_first

BATCH = 32
MIN_BATCH = 2  # For one text, ONNX Runtime would add up in another order.
PROBES = ["smoke", "the quick brown fox", "a fox jumps over the dog, and then " * 8]
TOLERANCE = 1e-4

log = logging.getLogger(__name__)


def load_encoder(name: str) -> Encoder:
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


class Unpadded(nn.Module):
    """From tokens [texts, length] to unit vectors."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: Tensor) -> Tensor:
        inputs = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
        return nn.functional.normalize(self.model(inputs)["sentence_embedding"])


def as_graph(model: SentenceTransformer, plain: Encoder) -> Encoder | None:
    """Give a faster stand-in for `plain`, or None if no graph gives this model's vectors."""
    try:
        encode = _exported(model)
        return encode if np.allclose(encode(PROBES), plain(PROBES), atol=TOLERANCE) else None
    except Exception:  # Users choose the model, and each kind that cannot be traced has its error.
        log.debug("The sentence encoder cannot be exported.", exc_info=True)
        return None


def _exported(model: SentenceTransformer) -> Encoder:
    with tempfile.TemporaryDirectory() as scratch:
        path, examples = Path(scratch, "encoder.onnx"), torch.tensor(_tokens(model, PROBES[1:2]))
        graph = export_graph(
            Unpadded(model), path, examples=examples, takes="tokens", gives=["vectors"], free_axes=2
        )

    def encode(texts: list[str]) -> NDArray[np.float32]:
        tokens, by_length = _tokens(model, texts), defaultdict[int, list[int]](list)
        for number, row in enumerate(tokens):
            by_length[len(row)].append(number)
        batches = [
            np.resize(alike[start : start + BATCH], np.clip(len(alike) - start, MIN_BATCH, BATCH))
            for alike in by_length.values()
            for start in range(0, len(alike), BATCH)
        ]
        inputs = ({"tokens": np.array([tokens[number] for number in batch])} for batch in batches)
        vectors = np.concatenate(list(map_on_cores(lambda x: graph.run(None, x)[0], inputs)))
        return vectors[np.unique(np.concatenate(batches), return_index=True)[1]]

    return encode


def _tokens(model: SentenceTransformer, texts: list[str]) -> list[list[int]]:
    padded = model.preprocess(texts)
    rows = zip(padded["input_ids"].numpy(), padded["attention_mask"].numpy(), strict=True)
    return [tokens[mask > 0].tolist() for tokens, mask in rows]
