import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from risktag import InputError


def test_result_does_not_depend_on_the_batch(model, sample_texts):
    texts = [*sample_texts, "", " ".join(sample_texts) * 8, "IT"]
    ids = [str(n) for n in range(len(texts))]
    alone = [model.classify([text], [id])[0] for text, id in zip(texts, ids, strict=True)]
    assert model.classify(texts) == alone == model.classify(texts[::-1], ids[::-1])[::-1]


def test_threads_share_a_model(model, sample_texts):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.classify, [sample_texts] * 8)) == [model.classify(sample_texts)] * 8


def test_results_keep_the_promises_of_the_message(model, sample_texts):
    for text, result in zip(sample_texts, model.classify(sample_texts), strict=True):
        assert len(result.candidates) == 3
        assert result.path == result.candidates[0].path[: len(result.path)]
        assert result.evidence and all(words in text for words in result.evidence)
        for candidate in result.candidates:
            scores = [step.score for step in candidate.path]
            assert scores == sorted(scores, reverse=True)


def test_plain_results_equal_the_typed_ones(model, sample_texts):
    typed = [
        result.model_dump(exclude={"source", "fields"}, exclude_unset=True) for result in model.classify(sample_texts)
    ]
    assert model.label(sample_texts).results == typed


def test_no_texts_give_no_results(model):
    assert model.classify([]) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["one text"], "not one text"),
        ([["fine", None]], "Text 1 is of type NoneType"),
        ([["é" * 500_001]], "longer than 1,000,000 bytes"),
        ([["a", "b"], ["1"]], "1 ids for 2 texts"),
    ],
)
def test_bad_arguments_are_named(model, arguments, message):
    with pytest.raises(InputError, match=message):
        model.classify(*arguments)


def test_scoring_imports_none_of_the_builders_libraries(model_path):
    program = "import sys, risktag; risktag.Model.load(sys.argv[1]).classify(['fraud']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program, model_path], text=True).split()
    assert "numba" in modules
    assert not {"gensim", "sklearn", "nltk", "onnxruntime", "model_builder"} & set(modules)


def test_html_gives_the_result_of_its_plain_text(model):
    assert model.classify([" <p>Cloned <b>cards</b> &amp; fraud</p>\r\n"]) == model.classify(["Cloned cards & fraud"])
