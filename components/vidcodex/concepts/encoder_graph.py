"""Run a sentence encoder in ONNX Runtime, which on a CPU is nearly twice as fast as torch.

A batch holds texts of one length. So nothing is spent on padding, and no vector depends on the
others in its batch.
"""

import logging
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from torch import Tensor, nn

from vidcodex.utils.onnx_export import export_graph
from vidcodex.utils.parallel import map_on_cores

if TYPE_CHECKING:
    from vidcodex.concepts.encoder import Encoder

BATCH = 32
MIN_BATCH = 2  # For one text, ONNX Runtime would add up in another order.
PROBES = ["smoke", "the quick brown fox", "a fox jumps over the dog, and then " * 8]
TOLERANCE = 1e-4

log = logging.getLogger(__name__)


class Unpadded(nn.Module):
    """From tokens [texts, length] to unit vectors."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: Tensor) -> Tensor:
        inputs = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
        return nn.functional.normalize(self.model(inputs)["sentence_embedding"])


def as_graph(model: SentenceTransformer, plain: "Encoder") -> "Encoder | None":
    """Give a faster stand-in for `plain`, or None if no graph gives this model's vectors."""
    try:
        encode = _exported(model)
        return encode if np.allclose(encode(PROBES), plain(PROBES), atol=TOLERANCE) else None
    except Exception:  # Users choose the model, and each kind that cannot be traced has its error.
        log.debug("The sentence encoder cannot be exported.", exc_info=True)
        return None


def _exported(model: SentenceTransformer) -> "Encoder":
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
