"""The stages of concept discovery: `phrases`, which is slow, `grounding`, and `concepts`."""

import logging
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csc_array

from vidcodex.concepts.curation import Curation, Descriptions, read_curation, read_descriptions
from vidcodex.concepts.descriptions import BACKGROUND, with_descriptions
from vidcodex.concepts.discovery import Discovery, Visibility, discover_concepts
from vidcodex.concepts.edits import Edits, resolve
from vidcodex.concepts.entailment import Testimony, load_entailment
from vidcodex.concepts.phrases import Phrases, find_phrases
from vidcodex.concepts.vocabulary import MOSTLY, Vocabulary, repetition_advice
from vidcodex.data.split import has_few_explanations, label_names
from vidcodex.errors import NoConceptsError
from vidcodex.features.shards import FeatureShards
from vidcodex.features.text_tower import PhraseEmbeddings, embed_phrases
from vidcodex.features.validate import no_text_tower
from vidcodex.params import ConceptParams, Params, Recipe
from vidcodex.pipeline.layout import Layout
from vidcodex.reports.vocabulary_page import (
    no_fates,
    phrase_fates,
    row_fates,
    write_vocabulary_page,
)
from vidcodex.utils.files import read_json, write_text

LOW_COVERAGE = 0.8
NO_PHRASES = "none.txt"
NOTHING_RECURS = "The explanations give no concept yet, since no statement recurs often enough."

log = logging.getLogger(__name__)


def phrases(layout: Layout, params: Params) -> None:
    clips, explanations = pd.read_parquet(layout.clips), pd.read_parquet(layout.explanations)
    try:
        find_phrases(clips, explanations, params.phrases).save(layout.phrases)
    except NoConceptsError as error:
        if not has_few_explanations(clips):
            raise
        write_text(layout.phrases / NO_PHRASES, str(error))


def read_phrases(layout: Layout) -> Phrases | None:
    return None if (layout.phrases / NO_PHRASES).exists() else Phrases.load(layout.phrases)


def grounding(layout: Layout, params: Params) -> None:
    clips, curation = pd.read_parquet(layout.clips), read_curation(layout.curation)
    texts = list(_descriptions(curation, clips, params))
    found = PhraseEmbeddings()
    if FeatureShards(layout.features).streams.embedding:
        texts += BACKGROUND if texts else []
        if discovered := read_phrases(layout):
            texts += phrases_to_ground(*resolve(curation, discovered, clips))
        if texts := list(dict.fromkeys(texts)):
            found = embed_phrases(texts, backbone=params.video.backbone, graph=layout.backbone)
    elif texts:
        raise no_text_tower(params.video.backbone)
    found.save(layout.grounding)


def _descriptions(curation: Curation, clips: pd.DataFrame, params: Params) -> Descriptions:
    return read_descriptions(curation, label_names(clips), ignored=params.data.ignore_labels)


def phrases_to_ground(phrases: Phrases, edits: Edits) -> list[str]:
    """Give phrases enough for any concept to have one: the anchors, and those that are curated."""
    return [phrases.texts[index] for index in sorted({*phrases.anchors.phrases, *edits.pins})]


def concepts(layout: Layout, params: Params) -> None:
    clips = pd.read_parquet(layout.clips)

    def visibility(mentions: csc_array) -> NDArray[np.float64]:
        from vidcodex.model.corpus import Corpus  # With few groups, no torch loads.

        return Corpus.load(clips, layout.pca).probe()(mentions)

    rows, curation = pd.read_parquet(layout.rows), read_curation(layout.curation)
    descriptions, entailment = _descriptions(curation, clips, params), params.phrases.entailment
    try:
        if discovered := read_phrases(layout):
            make_vocabulary(
                discovered,
                clips,
                rows,
                Recipe.checked(read_json(layout.recipe)).concepts,
                curation=curation,
                descriptions=descriptions,
                entailment=entailment,
                out=layout.concepts,
                visibility=visibility,
            )
            return
    except NoConceptsError:
        if not has_few_explanations(clips):
            raise
    warnings = [NOTHING_RECURS] if clips["explained"][clips["split"] == "train"].any() else []
    for warning in warnings:
        log.warning("%s", warning)
    empty = Vocabulary.empty(len(clips))
    vocabulary = with_descriptions(empty, descriptions, load_entailment(entailment))
    vocabulary.save(layout.concepts, clips)
    write_vocabulary_page(
        layout.concepts, vocabulary, *no_fates(rows), curation=curation, warnings=warnings
    )


def read_testimony(layout: Layout, params: Params) -> Testimony:
    explanations = pd.read_parquet(layout.explanations)
    return Testimony(explanations, load_entailment(params.phrases.entailment))


def _remedy(discovery: Discovery, params: ConceptParams, is_shortlisted: bool) -> str:
    """Name a limit only if it is what keeps concepts out."""
    candidates = discovery.candidates
    bare = candidates.presence[:, discovery.kept].sum(axis=1) == 0
    reachable = candidates.presence[:, candidates.eligible].sum(axis=1) > 0
    if (bare & reachable).sum() > bare.sum() / 2:
        if len(discovery.kept) >= params.max_concepts:
            return "A higher concepts.max_concepts would help."
        if is_shortlisted and len(candidates.eligible) > (params.shortlist or np.inf):
            return "A higher concepts.shortlist would help."
    return "More explanations of such clips would help."


def make_vocabulary(
    phrases: Phrases,
    clips: pd.DataFrame,
    rows: pd.DataFrame,
    params: ConceptParams,
    *,
    curation: Curation,
    descriptions: Descriptions | None = None,
    entailment: str,
    out: Path | None,
    visibility: Visibility | None = None,
) -> Vocabulary:
    phrases, edits = resolve(curation, phrases, clips)
    entails = load_entailment(entailment)
    discovery = discover_concepts(
        phrases, clips, params, edits, entails=entails, visibility=visibility
    )
    vocabulary = with_descriptions(discovery.vocabulary, descriptions or {}, entails)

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
            f"rows.csv says why for each. {_remedy(discovery, params, visibility is not None)}"
        )
    if vocabulary.repeats_label > MOSTLY:
        warnings.append(repetition_advice(vocabulary.repeats_label))
    for warning in warnings:
        log.warning("%s", warning)
    if out:
        vocabulary.save(out, clips)
        fates = phrase_fates(phrases, clips, discovery)
        rows = row_fates(rows, phrases, fates)
        write_vocabulary_page(out, vocabulary, fates, rows, curation=curation, warnings=warnings)
    return vocabulary
