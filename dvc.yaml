# The one definition of the pipeline. List a stage after those that it depends on.
# build/library.json holds a hash of the code behind each stage, so a new release reruns it.

vars:
  # The longer PATH lets `dvc repro` work when no environment is active.
  - vidcodex: env PATH="$PATH:.vidcodex/bin:.venv/bin" vidcodex

stages:
  prepare:
    cmd: ${vidcodex} stage prepare
    params: [data]
    outs:
      # Links to the stage's real inputs: when one of those changes, it runs again.
      - build/watched/table: {cache: false}
      - build/watched/library: {cache: false}
      - build/watched/videos: {cache: false}
      - build/library.json
      - build/fixed.json
      - build/data/rows.parquet
      - build/data/footage.parquet
      - build/data/clips.parquet
      - build/data/explanations.parquet
      - build/data/test_labels.parquet

  phrases:
    cmd: ${vidcodex} stage phrases
    deps: [build/data/clips.parquet, build/data/explanations.parquet]
    params: [phrases, build/library.json: [phrases]]
    outs: [build/phrases]

  backbone:
    cmd: ${vidcodex} stage backbone
    params: [video.backbone, video.size, video.pooling, build/library.json: [backbone]]
    outs: [build/backbone.onnx]

  features:
    cmd: ${vidcodex} stage features
    deps: [build/data/footage.parquet, build/backbone.onnx]
    params: [video, build/library.json: [features]]
    outs: [build/features]

  search:
    cmd: ${vidcodex} stage search
    deps:
      - build/data/clips.parquet
      - build/phrases
      - build/features
      - curation.yaml
      - build/fixed.json
    params: [seed, concepts, train, search, build/library.json: [search]]
    outs: [build/recipe.json, build/search.json]

  concepts:
    cmd: ${vidcodex} stage concepts
    deps:
      - build/data/clips.parquet
      - build/data/rows.parquet
      - build/phrases
      - build/features
      - curation.yaml
    params: [build/recipe.json: [concepts], build/library.json: [concepts]]
    outs:
      - build/concepts/concepts.json
      - build/concepts/matrix.csv
      - build/concepts/mentions.npy
      - build/concepts/vocabulary.html
      - build/concepts/phrases.csv
      - build/concepts/rows.csv

  train:
    cmd: ${vidcodex} stage train
    deps:
      - build/data/clips.parquet
      - build/features
      - build/concepts/concepts.json
      - build/concepts/mentions.npy
      - build/recipe.json
      - build/backbone.onnx
    params: [video, data.columns, build/library.json: [train]]
    outs: [build/model, build/losses.json, build/controls.npz]

  evaluate:
    cmd: ${vidcodex} stage evaluate
    deps:
      - build/data/clips.parquet
      - build/data/test_labels.parquet
      - build/features
      - build/concepts/concepts.json
      - build/concepts/mentions.npy
      - build/model
      - build/controls.npz
    params: [data.annotations, build/library.json: [evaluate]]
    outs:
      - reports/report.html: {cache: false}
    metrics:
      - reports/metrics.json: {cache: false}
    plots:
      - reports/plots: {cache: false}
