import sys

import numpy as np
import pytest

from helpers import command
from vidcodex.concepts.encoder import load_encoder
from vidcodex.params import PhraseParams
from vidcodex.utils.privacy import from_disk_first

pytestmark = pytest.mark.slow

WORDS = "the batter swung at a high pitch and naïvely missed".split()
TEXTS = [" ".join(np.random.default_rng(n).choice(WORDS, 1 + n % 9)) for n in range(400)]


@pytest.fixture(scope="module")
def model():
    from sentence_transformers import SentenceTransformer

    return from_disk_first(lambda: SentenceTransformer(PhraseParams().encoder, device="cpu"))


def test_the_graph_gives_the_librarys_vectors_whatever_else_is_in_the_batch(model):
    from vidcodex.concepts.encoder import as_graph

    encode = as_graph(model, lambda texts: model.encode(texts, normalize_embeddings=True))
    vectors = encode(TEXTS)
    assert vectors == pytest.approx(model.encode(TEXTS, normalize_embeddings=True), abs=1e-5)
    for part in (slice(3, 4), slice(None, None, -7)):
        assert (encode(TEXTS[part]) == vectors[part]).all()


def test_it_loads_and_embeds_in_silence(model):
    program = "from vidcodex.concepts.encoder import load_encoder; load_encoder({!r})(['quiet'])"
    done = command(sys.executable, "-c", program.format(PhraseParams().encoder))
    assert done.stdout + done.stderr == ""


def test_a_model_that_no_graph_matches_or_that_has_changed_still_gives_its_own(model, tmp_path):
    for prompt in ("query: ", "passage: "):
        model.prompts, model.default_prompt_name = {"own": prompt}, "own"
        model.save(str(tmp_path), create_model_card=False)
        expected = model.encode(TEXTS[:9], normalize_embeddings=True)
        model.default_prompt_name = None
        assert load_encoder(str(tmp_path))(TEXTS[:9]) == pytest.approx(expected, abs=1e-5)
