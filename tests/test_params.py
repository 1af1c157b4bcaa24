import pytest
from ruamel.yaml import YAML

from helpers import REPOSITORY
from vidcodex import InputError
from vidcodex.params import DEMO, parse_settings, preset_params, read_params


def test_params_yaml_lists_every_parameter_as_the_demo_has_it():
    written = YAML(typ="safe").load(REPOSITORY / "params.yaml")
    for bounds in written["search"]["space"].values():
        bounds.setdefault("log", False)
    assert written == preset_params("fast", DEMO).model_dump(mode="json")


def test_a_set_parameter_leaves_the_search():
    params = preset_params("fast", parse_settings(["concepts.lambda=0.3"]))
    assert params.concepts.lambda_ == 0.3
    assert list(params.search.space) == ["concepts.alpha", "concepts.gamma", "train.beta"]


@pytest.mark.parametrize(
    ("text", "labels"), [("007", ["007"]), ("[none, 1.0, NA]", ["none", "1.0", "NA"]), ("[]", [])]
)
def test_set_keeps_labels_as_typed(text, labels):
    values = parse_settings([f"data.ignore_labels={text}"])
    assert preset_params("fast", values).data.ignore_labels == labels


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("concepts.gama=0.5", "no parameter 'concepts.gama'.*concepts.gamma"),
        ("seed.x=1", "no parameter 'seed.x'"),
        ("concepts.gamma=1.5", "concepts.gamma is '1.5'.*less than or equal to 1"),
        ("train.beta=nan", "train.beta"),
        ("video.crop=[0.5, 0, 0.5, 1]", "left, top, right, bottom"),
        ("search.space={video.size: {low: 1, high: 2}}", "cannot hold video.size"),
        ("search.space.concepts.gamma={low: 0.5, high: 2}", "out of range"),
        ("search.trials=null", "would never end"),
        ("gamma", "key=value"),
    ],
)
def test_a_bad_setting_names_its_cause(setting, message):
    with pytest.raises(InputError, match=message):
        preset_params("fast", parse_settings([setting]))


def test_a_recall_floor_takes_any_label():
    params = preset_params("fast", parse_settings(["promotion.min_recall.no. 1=0.9"]))
    assert params.flat()["promotion.min_recall"] == {"no. 1": 0.9}


def test_a_broken_file_is_named(tmp_path):
    (tmp_path / "params.yaml").write_text("train: [")
    with pytest.raises(InputError, match=r"params\.yaml is not valid"):
        read_params(tmp_path / "params.yaml")
