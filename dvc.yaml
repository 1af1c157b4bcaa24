# vidcodex generates this file, and keeps it up to date unless you edit it.
# build/versions.json holds the version of each stage's code, and of the libraries behind it.

vars:
  - vidcodex: env PATH="$PATH:.vidcodex/bin:.venv/bin" vidcodex
    definition: sha-45b512c79c6e
stages:
  prepare:
    cmd: ${vidcodex} stage prepare
    params:
      - data
    outs:
      - build/versions.json
      - build/fixed.json
      - build/data/rows.parquet
      - build/data/footage.parquet
      - build/data/clips.parquet
      - build/data/copies.parquet
      - build/data/explanations.parquet
      - build/data/test_labels.parquet
      - build/watched/table:
          cache: false
      - build/watched/splits:
          cache: false
      - build/watched/videos:
          cache: false
  phrases:
    cmd: ${vidcodex} stage phrases
    deps:
      - build/data/clips.parquet
      - build/data/explanations.parquet
    params:
      - phrases
      - build/versions.json:
          - phrases
    outs:
      - build/phrases
  backbone:
    cmd: ${vidcodex} stage backbone
    params:
      - video
      - build/versions.json:
          - backbone
    outs:
      - build/backbone.onnx
  features:
    cmd: ${vidcodex} stage features
    deps:
      - build/data/footage.parquet
      - build/backbone.onnx
    params:
      - video
      - build/versions.json:
          - features
    outs:
      - build/features
  pca:
    cmd: ${vidcodex} stage pca
    deps:
      - build/data/clips.parquet
      - build/features
    params:
      - build/versions.json:
          - pca
    outs:
      - build/pca
  grounding:
    cmd: ${vidcodex} stage grounding
    deps:
      - build/data/clips.parquet
      - build/phrases
      - curation.yaml
      - build/backbone.onnx
      - build/features
    params:
      - build/versions.json:
          - grounding
    outs:
      - build/grounding.npz
  search:
    cmd: ${vidcodex} stage search
    deps:
      - build/data/clips.parquet
      - build/phrases
      - build/pca
      - build/grounding.npz
      - curation.yaml
      - build/fixed.json
    params:
      - seed
      - concepts
      - train
      - search
      - build/versions.json:
          - search
    outs:
      - build/recipe.json
      - build/search.json
  concepts:
    cmd: ${vidcodex} stage concepts
    deps:
      - build/data/clips.parquet
      - build/data/rows.parquet
      - build/phrases
      - build/pca
      - curation.yaml
    params:
      - phrases
      - build/recipe.json:
          - concepts
      - build/versions.json:
          - concepts
    outs:
      - build/concepts/concepts.json
      - build/concepts/mentions.npy
      - build/concepts/vocabulary.html
      - build/concepts/matrix.csv
      - build/concepts/phrases.csv
      - build/concepts/rows.csv
  train:
    cmd: ${vidcodex} stage train
    deps:
      - build/data/clips.parquet
      - build/features
      - build/pca
      - build/concepts/concepts.json
      - build/concepts/mentions.npy
      - build/data/explanations.parquet
      - build/grounding.npz
      - build/recipe.json
      - build/backbone.onnx
    params:
      - video
      - data.columns
      - phrases
      - build/versions.json:
          - train
    outs:
      - build/model
      - build/validation.npz
      - build/losses.json
      - build/concept_baselines.npz
  black_box:
    cmd: ${vidcodex} stage black_box
    deps:
      - build/data/clips.parquet
      - build/features
      - build/pca
    params:
      - build/recipe.json:
          - seed
          - train.batch_size
          - train.classifier
          - train.dropout
          - train.epochs
          - train.hidden
          - train.learning_rate
          - train.mixup
          - train.noise
          - train.oversampling
          - train.temporal
      - build/versions.json:
          - black_box
    outs:
      - build/black_boxes.npy
  evaluate:
    cmd: ${vidcodex} stage evaluate
    deps:
      - build/data/clips.parquet
      - build/data/test_labels.parquet
      - build/data/explanations.parquet
      - build/features
      - build/concepts/concepts.json
      - build/concepts/mentions.npy
      - build/model
      - build/validation.npz
      - build/concept_baselines.npz
      - build/black_boxes.npy
      - build/recipe.json
    params:
      - data.annotations
      - phrases
      - video
      - build/versions.json:
          - evaluate
    outs:
      - build/next_step.txt
      - build/findings.html:
          cache: false
    metrics:
      - reports/metrics.json:
          cache: false
    plots:
      - reports/plots:
          cache: false
