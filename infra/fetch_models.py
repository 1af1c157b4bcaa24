"""Download the models that a run needs: the defaults, or those of the params.yaml that is named."""

import sys
from pathlib import Path

from vidcodex.concepts.encoder import load_encoder
from vidcodex.concepts.parse import load_parser
from vidcodex.features.encoders import load_backbone
from vidcodex.params import Params, read_params

if __name__ == "__main__":
    params = read_params(Path(sys.argv[1])) if sys.argv[1:] else Params()
    load_parser(params.phrases.parser)
    load_encoder(params.phrases.encoder)
    load_backbone(params.video)
