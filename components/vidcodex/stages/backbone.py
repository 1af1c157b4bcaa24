"""Export the pretrained backbone to ONNX."""

from vidcodex.model.backbone import export_backbone
from vidcodex.params import Params
from vidcodex.stages.layout import Layout


def run(layout: Layout, params: Params) -> None:
    export_backbone(params.video, layout.backbone)
