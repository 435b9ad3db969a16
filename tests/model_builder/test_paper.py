import random
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from model_builder.build import build
from model_builder.dictionaries.consolidation import consolidate, fac
from model_builder.features.cleaning import clean_corpus
from model_builder.features.lsa import fit_projection
from model_builder.settings import BuildSettings, CleaningSettings, ProjectionSettings, Resources
from risktag import InputError
from risktag.artifact.serialization import Entry
from risktag.taxonomy import Category, Taxonomy

WORDNET = Path("/usr/share/wordnet")
TOPICS = (
    "theft larceny burglar vault cash robbery unauthorized",
    "outage server network downtime crash datacentre",
    "flood storm river rain basement damage",
)
gensim = pytest.importorskip("gensim", reason="gensim has no wheel for this Python")

TAXONOMY = Taxonomy(
    [
        Category(("Theft",), keywords=("unauthorised", "zeppelin")),
        Category(("Outage",), keywords=("server",)),
        Category(("Flood",), description="A storm or a river or heavy rain puts the basement under water."),
    ]
)
DICE = random.Random(0)
CORPUS = [" ".join(DICE.choices(topic.split(), k=8)) for _ in range(40) for topic in TOPICS]
STEPS = ("keywords", "spelling_variants", "wordnet", "representative_texts", "generic_vectors", "corpus_vectors")


def paper_model(*steps, taxonomy=TAXONOMY, **resources):
    enrichment = {step: step in steps for step in STEPS} | {"neighbours": 2, "epochs": 20}
    settings = BuildSettings(method="paper", enrichment=enrichment, projection={"dimensions": 3})
    return build(taxonomy, CORPUS, settings, resources=Resources(**resources))


def origins(model, code):
    return {entry.word: entry.origin for entry in model.dictionaries[code]}


def test_with_every_step_off_a_dictionary_is_its_name():
    assert origins(paper_model(), "Theft") == {"theft": "name"}


def test_keyword_that_the_corpus_lacks_is_dropped():
    assert "zeppelin" not in origins(paper_model("keywords"), "Theft")
    assert origins(paper_model("keywords"), "Outage") == {"outage": "name", "server": "keyword"}


def test_keyword_brings_its_spelling_in_the_corpus():
    assert origins(paper_model("keywords", "spelling_variants"), "Theft")["unauthorized"] == "spelling"


def test_wordnet_adds_the_synonyms_that_the_corpus_has():
    if not WORDNET.is_dir():
        pytest.skip("Needs WordNet: apt-get install wordnet-base")
    assert origins(paper_model("wordnet", wordnet=WORDNET), "Theft") == {"theft": "name", "larceny": "wordnet"}


def test_only_long_labels_take_the_words_of_representative_texts():
    model = paper_model("representative_texts")
    assert origins(model, "Flood")["damage"] == "representative text"
    assert list(origins(model, "Theft")) == ["theft"]


@pytest.mark.parametrize("name", ["glove.txt", "glove.txt.gz", "word2vec.txt", "word2vec.bin"])
def test_generic_vectors_add_neighbours_from_any_format(tmp_path, name):
    vectors = gensim.models.KeyedVectors(2)
    vectors.add_vectors(["theft", "robbery", "heist", "tennis"], [[1, 0], [1, 0.1], [1, 0.2], [0, 1]])
    vectors.save_word2vec_format(tmp_path / name, binary=name.endswith("bin"), write_header="word2vec" in name)
    model = paper_model("generic_vectors", vectors=tmp_path / name)
    assert origins(model, "Theft") == {"theft": "name", "robbery": "generic vectors"}
    assert "vectors" in model.manifest.inputs


def test_corpus_vectors_add_words_of_the_same_topic():
    added = {
        word: origin for word, origin in origins(paper_model("corpus_vectors"), "Outage").items() if origin != "name"
    }
    assert added and set(added) <= set(TOPICS[1].split()) and set(added.values()) <= {"cbow", "skip-gram"}


@pytest.mark.parametrize(("step", "advice"), [("wordnet", "wordnet-base"), ("generic_vectors", "--vectors")])
def test_missing_resource_stops_the_build_with_advice(tmp_path, step, advice):
    with pytest.raises(InputError, match=f"{advice}.*{step} = false"):
        paper_model(step, wordnet=tmp_path)


def test_file_that_is_not_vectors_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("these are not\nvectors at all\n")
    with pytest.raises(InputError, match=r"notes\.txt is not a GloVe"):
        paper_model("generic_vectors", vectors=tmp_path / "notes.txt")


def test_fac_matches_a_sum_by_hand():
    # Counts of 3 here and 1, 0, 0 elsewhere: the mean is 1 and the others' variance 2/9.
    own, total, squares = np.array([[3.0, 1, 1], [1, 0, 3], [1, 0, 3]])
    assert fac(own, total, squares, 3).tolist() == pytest.approx([9, np.inf, -np.inf])


def test_consolidation_keeps_unique_and_family_words_and_drops_those_shared_outside():
    taxonomy = Taxonomy([Category(("A", "1")), Category(("A", "2")), Category(("B",)), Category(("C",))])
    corpus = clean_corpus(["vault cash storm rain"], taxonomy, CleaningSettings())
    proposed = [["vault", "cash", "storm"], ["cash"], ["storm"], ["storm"]]
    dictionaries = [[Entry(word, word, "wordnet") for word in words] for words in proposed]
    dictionaries[3] = [Entry("storm", "storm", "keyword")]
    kept = [[entry.term for entry in dictionary] for dictionary in consolidate(dictionaries, taxonomy, corpus)]
    assert kept[:2] == [["vault", "cash"], ["cash"]]
    assert all(kept)


def test_best_leaf_is_the_one_with_the_highest_cosine_in_lsa_space():
    model, corpus = paper_model(), clean_corpus(CORPUS, TAXONOMY, CleaningSettings())
    axes = np.linalg.svd(corpus.weighted.toarray())[2][:3].T
    texts = [" ".join(DICE.choices(" ".join(TOPICS).split(), k=3)) for _ in range(50)]
    labels = corpus.weigh(["theft", "outage", "flood storm river rain basement"]) @ axes
    cosines = cosine_similarity(corpus.weigh(texts) @ axes, labels)
    chosen = cosines[range(50), model.score(texts).leaves[:, 0]]
    assert chosen == pytest.approx(cosines.max(axis=1), abs=0.01)


def test_not_keyword_pushes_a_category_away():
    pushed = Taxonomy([Category(("Theft",), not_keywords=("server",)), *TAXONOMY.categories[1:]])
    before, after = (
        paper_model("keywords", taxonomy=t).probabilities(["theft server"])[0, 0] for t in (TAXONOMY, pushed)
    )
    assert after < before / 10


def test_dimensions_are_chosen_in_range_set_by_hand_or_capped(sample_texts):
    texts = [" ".join(DICE.sample(sample_texts, 2)) for _ in range(700)]
    weighted = clean_corpus(texts, TAXONOMY, CleaningSettings()).weighted
    assert fit_projection(weighted, ProjectionSettings(), 0).shape[1] in range(100, 301)
    assert fit_projection(weighted, ProjectionSettings(dimensions=7), 0).shape[1] == 7
    assert fit_projection(weighted[:40], ProjectionSettings(), 0).shape[1] == 20
