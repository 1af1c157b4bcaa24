"""Natural language inference: does what a person wrote imply a claim, in whatever words?

A small cross-encoder decides. It is exported once, to ONNX in 8 bits, so that using it loads no
torch. Pairs run one at a time, which is no slower, and so no verdict depends on another pair.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import compress
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.concepts.words import content_stems
from vidcodex.errors import InputError
from vidcodex.utils.cache import ENTAILMENT, cache_folder, memoize_texts
from vidcodex.utils.files import atomic_write, file_stamp, value_hash
from vidcodex.utils.onnx_runtime import open_graph
from vidcodex.utils.parallel import map_on_cores
from vidcodex.utils.privacy import from_disk_first
from vidcodex.utils.progress import track

GRAPH, TOKENIZER = "model.onnx", "tokenizer.json"
MAX_TOKENS = 256
MIN_CHANCE = 0.7  # At 0.5, this small model bears out more than a large one would.
MAX_MISSES = (
    3  # A clip's explanations are read, the most like a claim first, until so many fail it.
)
# Among so many explanations, one can be found that seems to imply almost anything near the truth.
MANY_SENTENCES = 10

Pair = tuple[str, str]  # A premise, and a hypothesis.
Entails = Callable[[Sequence[Pair]], list[bool]]


@dataclass(frozen=True)
class Testimony:
    """What people wrote about each clip, to hold claims against."""

    explanations: pd.DataFrame  # With the columns clip and text.
    entails: Entails

    @cached_property
    def _by_clip(self) -> dict[int, list[str]]:
        distinct = self.explanations.drop_duplicates(["clip", "text"]).sort_values("text")
        return distinct.groupby("clip")["text"].agg(list).to_dict()

    def bears_out(
        self, clips: NDArray[np.intp], claims: NDArray[np.bool_], names: Sequence[str]
    ) -> NDArray[np.bool_]:
        """Of the `claims` [clips, names], mark those that one of the clip's sentences implies.

        In a clip with many sentences, it takes two.
        """
        stems, counts = cache(content_stems), [len(self._by_clip.get(clip, [])) for clip in clips]
        lacking = claims * (1 + (np.array(counts, int) >= MANY_SENTENCES))[:, None]

        def likeliest(clip: int, name: str) -> list[str]:
            texts = self._by_clip.get(clip, [])
            return sorted(texts, key=lambda text: (-len(stems(text) & stems(name)), len(text)))

        unread = {(n, k): likeliest(clips[n], names[k]) for n, k in np.argwhere(claims).tolist()}
        misses = np.zeros_like(lacking)
        while unread := {
            at: texts
            for at, texts in unread.items()
            if texts and lacking[at] and misses[at] < MAX_MISSES
        }:
            pairs = [(texts.pop(0), names[k]) for (_, k), texts in unread.items()]
            for at, holds in zip(unread, self.entails(pairs), strict=True):
                lacking[at] -= holds
                misses[at] += not holds
        return claims & (lacking == 0)


def implications(
    names: Sequence[str], held: NDArray[np.bool_], entails: Entails
) -> list[tuple[int, int]]:
    """Of the names that some row of `held` [clips, names] has together, pair those that imply."""
    together = (held.T.astype(np.float32) @ held > 0) & ~np.eye(len(names), dtype=bool)
    pairs = [(first, second) for first, second in np.argwhere(together).tolist()]
    return list(compress(pairs, entails([(names[a], names[b]) for a, b in pairs])))


def load_entailment(name: str) -> Entails:
    """Give a function that tells which premises imply their hypotheses. It remembers verdicts."""

    def entails(pairs: Sequence[Pair]) -> list[bool]:
        # Such models take "shoots something" to imply "shoots a gun".
        stems = cache(content_stems)
        if not (asked := [pair for pair in pairs if not stems(pair[0]) < stems(pair[1])]):
            return [False] * len(pairs)
        folder, texts = exported(name), [json.dumps(pair) for pair in asked]
        chances = memoize_texts(partial(_judge, folder), texts, key=("entails", folder.name))
        implied = set(compress(asked, (float(chance) > MIN_CHANCE for chance in chances)))
        return [pair in implied for pair in pairs]

    return entails


def exported(name: str) -> Path:
    """Give the folder of the model's graph and tokenizer. The first call makes it."""
    stamps = [file_stamp(file) for file in sorted(Path(name).glob("*"))]  # Of a user's own folder.
    key = value_hash(name, stamps, ENTAILMENT.resolve())[:12]
    folder = cache_folder("parsers") / f"{re.sub(r'[^a-zA-Z0-9]+', '-', Path(name).name)}-{key}"
    if not folder.exists():
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                with atomic_write(folder) as draft:
                    _export(name, draft)
    return folder


def _judge(folder: Path, texts: list[str]) -> Iterator[bytes]:
    return track(map_on_cores(_open(folder), texts), "Checking claims", total=len(texts))


@cache
def _open(folder: Path) -> Callable[[str], bytes]:
    from tokenizers import Tokenizer

    graph, tokenizer = open_graph(folder / GRAPH), Tokenizer.from_file(str(folder / TOKENIZER))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)

    def judge(text: str) -> bytes:
        encoded = tokenizer.encode(*json.loads(text))
        (chance,) = graph.run(None, {"tokens": np.array([[encoded.ids, encoded.type_ids]])})
        return b"%.4f" % chance[0]

    return judge


def _export(name: str, folder: Path) -> None:
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from transformers import AutoModelForSequenceClassification
    from transformers.utils import logging

    from vidcodex.utils.onnx_export import export_graph
    from vidcodex.utils.tokenizer import load_tokenizer

    remedy = "Set phrases.entailment to an NLI model on huggingface.co, or to a folder with one."
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    load = AutoModelForSequenceClassification.from_pretrained
    try:
        model = from_disk_first(lambda: load(name, attn_implementation="eager"))
        tokenizer = load_tokenizer(name)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"Cannot load the entailment model '{name}': {error}\n{remedy}") from error
    answers = {label.lower(): number for number, label in model.config.id2label.items()}
    if "entailment" not in answers:
        raise InputError(f"'{name}' has no label 'entailment'.\n{remedy}")

    class Entailment(torch.nn.Module):
        """From [pairs, 2, length] tokens and their types, to each pair's chance."""

        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, tokens: torch.Tensor) -> torch.Tensor:
            ids, types = tokens[:, 0], tokens[:, 1]
            inputs = {"attention_mask": torch.ones_like(ids), "token_type_ids": types}
            logits = self.model(ids, **{n: inputs[n] for n in inputs if n in takes}).logits
            return logits.softmax(dim=1)[:, answers["entailment"]]

    takes, probe = tokenizer.model_input_names, tokenizer.backend_tokenizer.encode("a dog", "a pet")
    folder.mkdir(exist_ok=True)
    examples, exact = torch.tensor([[probe.ids, probe.type_ids]]), folder / "exact.onnx"
    export_graph(
        Entailment(), exact, examples=examples, takes="tokens", gives=["chance"], free_axes=3
    )
    with mock.patch("logging.warning"):  # Its advice would give the root logger a handler.
        # With the full range, sums overflow on a CPU that lacks VNNI.
        quantize_dynamic(exact, folder / GRAPH, ["MatMul"], per_channel=True, reduce_range=True)
    exact.unlink()
    tokenizer.backend_tokenizer.save(str(folder / TOKENIZER))
