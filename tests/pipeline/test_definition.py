import pkgutil

import pytest

from helpers import REPOSITORY
from vidcodex.params import Params, Recipe
from vidcodex.pipeline.definition import STAGES, dvc_yaml


def test_the_committed_dvc_yaml_is_the_generated_one():
    assert (REPOSITORY / "dvc.yaml").read_text() == dvc_yaml(), "Run `make dvc.yaml`."


def test_each_stage_comes_after_those_that_it_depends_on():
    made = set()
    for stage in STAGES.values():
        assert {dep for dep in stage.deps if dep.parts[0] == "build"} <= made
        made |= set(stage.outs)


def test_every_parameter_but_those_of_registration_is_some_stages():
    named = {key for stage in STAGES.values() for key in stage.params}
    blocks = {name.partition(".")[0] for name in Params().flat()}
    assert blocks - named == {"promotion", "registry"}
    assert set(STAGES["black_box"].recipe) < set(Recipe().flat())


@pytest.mark.slow
@pytest.mark.parametrize("name", STAGES)
def test_each_stage_has_its_function_and_its_libraries(name):
    stage = STAGES[name]
    assert callable(pkgutil.resolve_name(f"vidcodex.pipeline.{stage.module}:{name}"))
    missing = set(stage.version.libraries.split()) - set(stage.version.resolve())
    assert missing <= {"onnxruntime", "onnxruntime-gpu"}  # Only one of the two is installed.
