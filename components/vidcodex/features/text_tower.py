"""Embed phrases with a backbone's text tower. Only training needs it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidcodex.errors import InputError
from vidcodex.utils.cache import TEXT_TOWER, memoize_texts
from vidcodex.utils.files import file_hash, file_stamp
from vidcodex.utils.progress import track

BATCH = 64


@dataclass(frozen=True)
class PhraseEmbeddings:
    """Phrases in the space of a backbone's `embedding` stream. With no text tower, none."""

    texts: Sequence[str] = ()
    vectors: NDArray[np.float16] | None = None  # [texts, dimensions]

    def of_concepts(self, concepts: Sequence[Sequence[str]]) -> NDArray[np.float32] | None:
        """Give [concepts, dimensions], from each one's phrases, commonest first.

        What all phrases share is taken out. A concept with no phrase here gets zeros.
        """
        if self.vectors is None:
            return None
        found = np.zeros((len(concepts), self.vectors.shape[1]), np.float32)
        for vector, phrases in zip(found, concepts, strict=True):
            if rows := [self._rows[text] for text in phrases if text in self._rows]:
                by_rank = 1 / np.arange(1, len(rows) + 1)
                vector += np.average(self.vectors[rows] - self._centre, axis=0, weights=by_rank)
        return found

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {text: row for row, text in enumerate(self.texts)}

    @cached_property
    def _centre(self) -> NDArray[np.float32]:
        return np.asarray(self.vectors).mean(axis=0, dtype=np.float32)

    def save(self, path: Path) -> None:
        texts = np.frombuffer("\0".join(self.texts).encode(), np.uint8)
        np.savez(path, *(() if self.vectors is None else (texts, self.vectors)))

    @classmethod
    def load(cls, path: Path) -> PhraseEmbeddings:
        with np.load(path) as saved:
            if not saved:
                return cls()
            texts, vectors = saved.values()
        return cls(texts.tobytes().decode().split("\0"), vectors)


def embed_phrases(texts: list[str], *, backbone: str, graph: Path) -> PhraseEmbeddings:
    """Embed the texts that the cache lacks. `graph` is the backbone's, and tells its weights."""
    own_files = [file_stamp(path) for path in sorted(Path(backbone).glob("*"))]  # Of a folder.
    key = "text tower", backbone, file_hash(graph), own_files, TEXT_TOWER.resolve()
    texts = sorted(texts, key=len)  # So that a batch needs little padding.
    vectors = memoize_texts(lambda new: _embed(new, backbone), texts, key=key)
    rows = np.frombuffer(b"".join(vectors), np.float16).reshape(len(texts), -1)
    return PhraseEmbeddings(texts, rows)


def _embed(texts: list[str], backbone: str) -> Iterator[bytes]:
    import torch

    from vidcodex.features.transformers_models import load_pretrained

    try:
        model, tokenizer = load_pretrained(backbone)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"Cannot load the text tower of '{backbone}': {error}") from error
    # SigLIP reads its last position, so it was always padded in full.
    padding = "max_length" if model.config.model_type == "siglip" else "longest"
    limits = {"truncation": True, "max_length": model.config.text_config.max_position_embeddings}
    starts = range(0, len(texts), BATCH)
    for start in track(starts, "Grounding phrases", total=len(starts)):
        tokens = tokenizer(
            texts[start : start + BATCH], padding=padding, return_tensors="pt", **limits
        )
        with torch.no_grad():
            vectors = torch.nn.functional.normalize(model.get_text_features(**tokens).pooler_output)
        yield from (vector.tobytes() for vector in vectors.half().numpy())
