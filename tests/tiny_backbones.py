"""Backbones of each kind that transformers has, with a few random weights."""

import json

SIZE = 64
MEAN, STD = [0.4, 0.5, 0.6], [0.2, 0.3, 0.25]
LAYERS = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
WORDS = "the a ball pitch batter runner catcher swings misses throws hit second first".split()


def save_transformer(kind, folder):
    """Save one as its publisher would, and give it."""
    import torch
    from transformers import AutoConfig, AutoModel

    vision = {**LAYERS, "image_size": SIZE, "patch_size": 16}
    text = {**LAYERS, "vocab_size": 32, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 3}
    settings = {"vision_config": vision, "text_config": text, "projection_dim": 16}
    if kind == "xclip":
        vision |= {f"mit_{name}": value for name, value in LAYERS.items()}
        vision |= {"num_frames": 4, "mit_hidden_size": 16}
    if kind == "videomae":
        settings = {**vision, "num_frames": 4}
    torch.manual_seed(0)
    model = AutoModel.from_config(AutoConfig.for_model(kind, **settings)).eval()
    model.save_pretrained(folder)
    statistics = {"image_mean": MEAN, "image_std": STD}
    (folder / "preprocessor_config.json").write_text(json.dumps(statistics))
    if kind != "videomae":
        _tokenizer().save_pretrained(folder)
    return model


def _tokenizer():
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    numbers = {word: n for n, word in enumerate(["<pad>", "<s>", "<unk>", "</s>", *WORDS])}
    tokenizer = Tokenizer(models.WordLevel(numbers, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    ends = [("<s>", 1), ("</s>", 3)]
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=ends)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>")
