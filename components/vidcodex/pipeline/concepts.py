"""The stages of concept discovery: `phrases`, which is slow, `grounding`, and `concepts`."""

import logging
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csc_array

from vidcodex.concepts.curation import Curation, read_curation
from vidcodex.concepts.discovery import Visibility, discover_concepts
from vidcodex.concepts.edits import Edits, resolve
from vidcodex.concepts.phrases import Phrases, find_phrases
from vidcodex.concepts.vocabulary import Vocabulary
from vidcodex.features.shards import FeatureShards
from vidcodex.features.text_tower import PhraseEmbeddings, embed_phrases
from vidcodex.params import ConceptParams, Params, Recipe
from vidcodex.pipeline.layout import Layout
from vidcodex.reports.vocabulary_page import phrase_fates, row_fates, write_vocabulary_page
from vidcodex.utils.files import read_json

LOW_COVERAGE = 0.8

log = logging.getLogger(__name__)


def phrases(layout: Layout, params: Params) -> None:
    clips, explanations = pd.read_parquet(layout.clips), pd.read_parquet(layout.explanations)
    find_phrases(clips, explanations, params.phrases).save(layout.phrases)


def grounding(layout: Layout, params: Params) -> None:
    found = PhraseEmbeddings()
    if FeatureShards(layout.features).streams.embedding:
        clips, curation = pd.read_parquet(layout.clips), read_curation(layout.curation)
        texts = phrases_to_ground(*resolve(curation, Phrases.load(layout.phrases), clips))
        found = embed_phrases(texts, backbone=params.video.backbone, graph=layout.backbone)
    found.save(layout.grounding)


def phrases_to_ground(phrases: Phrases, edits: Edits) -> list[str]:
    """Give phrases enough for any concept to have one: the anchors, and those that are curated."""
    return [phrases.texts[index] for index in sorted({*phrases.anchors.phrases, *edits.pins})]


def concepts(layout: Layout, params: Params) -> None:
    clips = pd.read_parquet(layout.clips)

    def visibility(mentions: csc_array) -> NDArray[np.float64]:
        from vidcodex.model.corpus import Corpus  # With few groups, no torch loads.

        return Corpus.load(clips, layout.pca).probe()(mentions)

    make_vocabulary(
        Phrases.load(layout.phrases),
        clips,
        pd.read_parquet(layout.rows),
        Recipe.checked(read_json(layout.recipe)).concepts,
        curation=read_curation(layout.curation),
        out=layout.concepts,
        visibility=visibility,
    )


def make_vocabulary(
    phrases: Phrases,
    clips: pd.DataFrame,
    rows: pd.DataFrame,
    params: ConceptParams,
    *,
    curation: Curation,
    out: Path | None,
    visibility: Visibility | None = None,
) -> Vocabulary:
    phrases, edits = resolve(curation, phrases, clips)
    discovery = discover_concepts(phrases, clips, params, edits, visibility=visibility)
    vocabulary = discovery.vocabulary

    warnings = [f"In the curation, {problem}" for problem in edits.unmatched]
    names = Counter(concept.name for concept in vocabulary.concepts)
    warnings += [
        f'The curation gives {count} concepts the name "{name}". To make them one, merge them.'
        for name, count in names.items()
        if count > 1
    ]
    if vocabulary.coverage < LOW_COVERAGE:
        warnings.append(
            f"{1 - vocabulary.coverage:.0%} of the explained training clips have no concept. "
            "rows.csv says why for each. More explanations, or a higher concepts.gamma, "
            "concepts.threshold, concepts.shortlist or concepts.max_concepts, would help."
        )
    for warning in warnings:
        log.warning("%s", warning)
    if out:
        vocabulary.save(out, clips)
        fates = phrase_fates(phrases, clips, discovery)
        rows = row_fates(rows, phrases, fates)
        write_vocabulary_page(out, vocabulary, fates, rows, curation=curation, warnings=warnings)
    return vocabulary
