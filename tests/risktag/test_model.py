import copy
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter

import orjson
import pyarrow as pa
import pytest
from pydantic import TypeAdapter

from risktag import InputError, Result
from risktag.files.result_columns import header, row_of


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


def test_encoded_results_are_the_same_json(model, sample_texts):
    texts = [*sample_texts, ""]
    assert orjson.dumps(model.label(texts, encoded=True).results) == orjson.dumps(model.label(texts).results)
    assert model.label([], encoded=True).results == []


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


@pytest.mark.parametrize(
    "use",
    [
        repr,
        dict,
        vars,
        Result.model_dump,
        Result.model_dump_json,
        Result.model_copy,
        TypeAdapter(Result).dump_json,
        copy.copy,
        copy.deepcopy,
        lambda result: pickle.loads(pickle.dumps(result)),
        lambda result: result.model_copy(update={"id": "other"}),
        lambda result: result.model_dump(exclude_unset=True),
        attrgetter("candidates"),
        attrgetter("fields"),
        attrgetter("model_fields_set"),
        type,
    ],
)
def test_an_unread_result_acts_as_a_validated_one(model, sample_texts, use):
    texts = [sample_texts[0], ""]
    validated = map(Result.model_validate, model.label(texts).results)
    assert list(map(use, model.classify(texts))) == list(map(use, validated))


def test_changes_to_a_result_stay_in_it_and_reach_no_other(model, sample_texts):
    texts = sample_texts[:1] * 2
    expected = model.classify(texts)[1].model_dump()
    changed, other = model.classify(texts)
    path = changed.path
    path.append("not a step")
    changed.status = "corrected"
    changed.candidates[0].path.clear()
    changed.fields["a"] = changed.also["a"] = 1
    assert (changed.status, changed.path[-1], changed.candidates[0].path) == ("corrected", "not a step", [])
    assert changed.path is path
    assert other.model_dump() == model.classify(texts)[1].model_dump() == expected


def test_a_result_has_no_other_attributes(model):
    with pytest.raises(AttributeError, match="pathh"):
        model.classify(["fraud"])[0].pathh  # noqa: B018


def test_columns_are_those_of_a_result_file(model, sample_texts):
    texts, depth = [*sample_texts, "", "Der Kunde hat die Zahlung nicht erhalten."], model.taxonomy.depth
    rows = [row_of(result | {"fields": {}}, depth) for result in model.label(texts).results]
    table = pa.table({name: pa.array(cells, from_pandas=True) for name, cells in model.classify_columns(texts).items()})
    assert table.column_names == header(depth, ())
    assert [[cell or None for cell in row.values()] for row in table.to_pylist()] == [
        [cell or None for cell in row] for row in rows
    ]


def test_columns_take_arrow_arrays_with_missing_texts(model):
    table = pa.table(model.classify_columns(pa.chunked_array([["Card fraud"], [None]]), pa.array([7, 8])))
    assert table["id"].to_pylist() == ["7", "8"]
    assert table["reason"][1].as_py() == "no_usable_text"


@pytest.mark.parametrize("dtype", [object, "str", "string", "category"])
def test_columns_take_a_series_and_make_a_frame(model, dtype):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(model.classify_columns(pd.Series(["Card fraud", None], index=[5, 3], dtype=dtype)))
    assert frame["status"].tolist() == [result.status for result in model.classify(["Card fraud", ""])]


def test_no_texts_give_empty_columns(model):
    assert pa.table(model.classify_columns([])).num_rows == 0
