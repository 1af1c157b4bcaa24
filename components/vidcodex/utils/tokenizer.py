"""Load a transformers tokenizer, and never an empty one."""

from typing import Any

from transformers import AutoTokenizer

from vidcodex.utils.privacy import from_disk_first


def load_tokenizer(name: str, loader: Any = AutoTokenizer) -> Any:
    """Given a model's config and no more, transformers makes up a tokenizer that knows no word."""

    def load() -> Any:
        tokenizer = loader.from_pretrained(name)
        if len(tokenizer) <= len(tokenizer.all_special_tokens):
            raise ValueError("its tokenizer has no words.")
        return tokenizer

    return from_disk_first(load)
