"""Tiny data sets of features, whose right answers are known by construction."""

import numpy as np
import torch

from vidcodex.features.shards import FeatureShards, write_shards
from vidcodex.features.streams import Streams
from vidcodex.model.corpus import Examples
from vidcodex.model.localizer import ConceptLocalizer, FrameReader, frame_views
from vidcodex.model.network import classifier_of, encode, new_network
from vidcodex.model.pca import PCA, FeaturePCA, Inputs
from vidcodex.model.training import fit
from vidcodex.params import Recipe
from vidcodex.scoring.decision import decide

RECIPE = Recipe().updated({"train.hidden": 64})


def pca_of(folder, features):
    write_shards(folder, features.astype(np.float16), shape=features.shape[1:], streams=Streams(8))
    shards = FeatureShards(folder)
    pca = FeaturePCA.fit(shards, np.arange(len(features)))
    return pca, pca.transform(shards)


def crossing_spots(count):
    """Features and labels of a spot that crosses a random background, one way or back."""
    labels = np.arange(count) % 2
    spots = np.stack([np.eye(8)[:: 1 - 2 * label] for label in labels])
    return spots + np.random.default_rng(0).normal(size=(count, 1, 8)), labels


def examples_of(inputs, labels, concepts, explained=None):
    explained = np.ones(len(labels), bool) if explained is None else explained
    mentions = (concepts * explained[:, None]).astype(np.float32)
    return Examples(inputs, labels, mentions, explained, labels.max() + 1)


def stills_of(concepts, seed=0):
    """Inputs in which each concept has its own look, beside some noise."""
    noise = np.random.default_rng(seed).normal(size=(len(concepts), concepts.shape[1] + 4))
    still = 0.3 * noise + np.pad(4.0 * concepts - 2, ((0, 0), (0, 4)))
    change, embedding = (np.zeros((len(concepts), *shape), np.float32) for shape in ([1, 2], [0]))
    return Inputs(still.astype(np.float32), change, embedding)


def untrained_localizer(shards, examples):
    views = frame_views(torch.tensor(next(shards.batches(np.arange(8)))), shards.streams)
    readers = (FrameReader(PCA.fit(view.flatten(0, 1), 4), examples, RECIPE) for view in views)
    return ConceptLocalizer(shards.streams, *readers).eval()


def train(examples, recipe=RECIPE):
    network = new_network(examples, recipe)
    fit(network, examples, recipe)
    return network


def decisions(network, training, inputs):
    return decide(encode(network, inputs), classifier_of(network, training))
