seed: 0

data:
  annotations: <sample>  # A table, or a folder of clips or of tables, from this folder. Or <sample>.
  videos: null  # The folder that video paths start from. With null, the table's.
  columns:  # What the table calls them. Only video and label are needed.
    video: video
    label: label
    explanation: explanation
    split: split
    group: group
    clip_start_s: clip_start_s
    clip_end_s: clip_end_s
  ignore_labels: []  # Rows with these labels are left out.
  val_share: 0.15  # If that is under 400 clips, cross-validation takes its place.
  test_share: 0.2  # Of each label. These two apply where the table marks no such split.
  block_s: null  # Split recordings by blocks of this many seconds. With null, only if they are few.

phrases:
  method: vidcodex  # Or paper: its extraction rules and plain matching, with no guards.
  parser: en_core_web_md  # A spaCy pipeline: a name or a folder.
  encoder: sentence-transformers/all-MiniLM-L6-v2
  entailment: cross-encoder/nli-deberta-v3-xsmall  # Tells whether a sentence bears a reason out.

concepts:
  method: vidcodex  # Or paper: its evidence ratio, plug-in information and names.
  lambda: 0.4  # λ: how far different labels push two phrases apart.
  alpha: 0.5  # α: the prior on label counts. Higher needs more evidence of a difference.
  gamma: 0.98  # γ: the share of the label information to keep.
  threshold: 0.35  # The distance within which phrases form a group.
  min_support: 3  # A group needs this many training clips, or one fewer in a very small label.
  max_concepts: 78
  shortlist: 115  # In a run, pruning chooses from this many groups: those that video shows best.

video:
  # The default is microsoft/xclip-base-patch32. The fast preset has MobileNetV3.
  backbone: mobilenetv3_large_100.ra_in1k  # A transformers, timm or torchvision name, or a folder.
  second_backbone: null  # An image model that looks at the scene too, beside a video model.
  pooling: moments  # Or max, as in the paper, which forgets where things are.
  frames: 16  # Sampled evenly in time from each clip.
  size: 160  # Each frame is squeezed into a square of this side. The default is 224.
  crop: null  # [left, top, right, bottom], as fractions of the frame.

train:
  bottleneck: attention  # Or plain, with no attention. Or none, for a black box.
  classifier: evidence  # Or the paper's linear or mlp, whose explanations are less true.
  temporal: convolution  # Or lstm.
  beta: 1.0  # β: the weight of the concept loss against the label loss.
  targets: share  # How many of a clip's explanations hold a concept. Or any, as in the paper.
  oversampling: 0.3  # From 0, each clip equally often, to 1, each label equally often.
  mixup: true
  noise: 0.9  # Added to the features in training.
  epochs: 30
  batch_size: 64
  learning_rate: 0.003
  hidden: 512  # The dense layer's width. The temporal layer has an eighth of it.
  dropout: 0.5
  workers: 1  # Above 1, the model trains under Ray Train.

search:
  trials: 4  # The default is 8. 0 skips the search. With null, minutes alone ends it.
  minutes: null  # The search ends when either runs out.
  workers: 1  # For each trial. Above 1, trials train under Ray Train.
  space:  # The first trial has the values above. A parameter that is not listed is fixed.
    concepts.lambda: {low: 0, high: 0.8}
    concepts.alpha: {low: 0.1, high: 5, log: true}
    concepts.gamma: {low: 0.85, high: 1}
    train.beta: {low: 0.5, high: 4, log: true}

promotion:  # A new version becomes champion if it passes all of these, on test clips.
  max_f1_loss: 0.02  # How far macro F1 may fall, in all, below the best champion's.
  max_explanation_loss: 0.05  # The same, for the reasons' precision and balance.
  min_f1: 0.0
  min_recall: {}  # By label, such as {faulty: 0.95}.
  min_clips: 20  # With fewer to compare the two on, a person decides.
  max_changed: 0.1  # A person also decides if more of the champion's labels have changed.

registry:
  name: vidcodex  # Of the MLflow experiment and the registered model.
