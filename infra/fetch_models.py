"""Download the models for a run and for the demo, or those of the params.yaml that is named."""

import sys
from pathlib import Path

from vidcodex.concepts.encoder import load_encoder
from vidcodex.concepts.entailment import exported
from vidcodex.concepts.parse import load_parser
from vidcodex.features.encoders import load_backbone
from vidcodex.params import Params, preset_params, read_params

if __name__ == "__main__":
    named = [read_params(Path(name)) for name in sys.argv[1:]]
    for params in named or [Params(), preset_params("fast")]:
        load_parser(params.phrases.parser)
        load_encoder(params.phrases.encoder)
        exported(params.phrases.entailment)
        load_backbone(params.video)
