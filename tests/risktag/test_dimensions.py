import pytest

from risktag import InputError, Model, Result
from risktag.dimensions import add_dimensions, load_dimensions


def test_each_dimension_says_what_its_model_says_alone(model, model_path, other_model_path):
    texts = ["A flood damaged the branch", ""]
    results = model.label(texts).results
    add_dimensions(results, texts, load_dimensions([f"cause={other_model_path}", f"same={model_path}"]))
    for result, alone in zip(results, Model.load(other_model_path).classify(texts), strict=True):
        also = Result.model_validate(result).also
        assert list(also) == ["cause", "same"]
        assert also["cause"].model_dump() == alone.model_dump(include={"status", "path", "reason", "model"})


@pytest.mark.parametrize("options", [["cause"], ["=model"], ["cause="], ["a b=model"], ["a=one", "A=two"]])
def test_mistyped_option_is_refused_before_any_model_is_loaded(options):
    with pytest.raises(InputError, match="--also"):
        load_dimensions(options)
