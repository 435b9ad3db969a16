"""The default method: a teacher labels the corpus while building, and a linear student over terms is what ships."""

from collections.abc import Sequence

import numpy as np

from model_builder.dictionaries.fitting import fit_dictionaries, place_categories
from model_builder.export import Learnt, make_weights
from model_builder.features.categories import Categories
from model_builder.features.cleaning import clean_corpus
from model_builder.features.embeddings import embed_terms, embed_texts
from model_builder.features.encoder import Encoder
from model_builder.features.lsa import fit_lsa
from model_builder.settings import BuildSettings, Resources
from model_builder.student.calibration import MIN_LABELS, fit_calibrated
from model_builder.student.linear import Linear
from model_builder.student.topicality import fit_topicality
from model_builder.student.training import Student
from model_builder.supervision.priors import evenness, log_priors
from model_builder.supervision.similarity import make_views
from model_builder.supervision.teacher import Teacher
from risktag.inference.scorer import Rules
from risktag.taxonomy import Taxonomy

MAX_TEXTS, MAX_CHARACTERS, MAX_PROBABILITIES = 20_000, 50_000_000, 30_000_000
MIN_TEXTS_TO_TEACH = 30
LSA_DIMENSIONS = 200


def learn(
    taxonomy: Taxonomy,
    texts: Sequence[str],
    labels: Sequence[tuple[str, int]],
    settings: BuildSettings,
    resources: Resources,
) -> Learnt:
    encoder = Encoder(resources.encoder)
    categories = Categories(taxonomy, encoder)
    sample = _sample(texts, len(taxonomy.leaves), settings.seed)
    extra = sorted({text for text, _ in labels} - set(sample))
    corpus = clean_corpus([*sample, *extra], taxonomy, settings.cleaning, encoder.words)
    meanings = embed_terms(encoder, corpus, taxonomy)
    projection = fit_lsa(corpus.weighted, settings.projection.dimensions or LSA_DIMENSIONS, settings.seed)
    dictionaries = fit_dictionaries(taxonomy, corpus, projection, settings, resources)

    teacher = None
    if len(corpus.texts) >= MIN_TEXTS_TO_TEACH:
        embedded = embed_texts(encoder, corpus, len(sample), meanings, settings.seed)
        placed = place_categories(taxonomy, dictionaries, corpus, projection)
        views = make_views(embedded, corpus, projection, placed, categories)
        priors = log_priors(embedded, corpus, meanings, categories)
        teacher = Teacher(categories, views, corpus.weighted, priors, evenness(embedded, categories))
    linear, calibrated = _train(teacher, Student(categories, corpus, meanings, settings.seed), labels)

    topicality, unknown_topicality = fit_topicality(corpus, meanings, categories)
    folded = np.empty((0, len(taxonomy.leaves)), np.float32)
    weights = make_weights(corpus.idf, topicality, linear.weights, folded, linear.bias)
    rules = Rules(settings.min_score, unknown_topicality)
    return Learnt(corpus, dictionaries, weights, rules, {"encoder": encoder.hash}, calibrated)


def _sample(texts: Sequence[str], leaves: int, seed: int) -> list[str]:
    """A random part of a very large corpus, which keeps the time and memory of a build bounded."""
    texts = [text for text in texts if text.strip()]
    order = np.random.default_rng(seed).permutation(len(texts))[: min(MAX_TEXTS, MAX_PROBABILITIES // leaves)]
    fitting = order[np.cumsum([len(texts[place]) for place in order]) <= MAX_CHARACTERS]
    return [texts[place] for place in sorted(fitting)]


def _train(teacher: Teacher | None, student: Student, labels: Sequence[tuple[str, int]]) -> tuple[Linear, bool]:
    """The student, and whether there were enough labels to calibrate it."""
    corpus, categories = student.corpus, student.categories
    row_of = {text: row for row, text in enumerate(corpus.texts)}
    rows = np.array([row_of[text] for text, _ in labels], int)
    allowed = categories.leaves_under([category for _, category in labels])

    def fit(used: list[int]) -> Linear:
        labelled = rows[used].tolist()
        if teacher is None:
            shares = allowed[used] / allowed[used].sum(axis=1, keepdims=True)
            return student.learn(corpus.weighted[labelled], shares, [])
        return student.learn(corpus.weighted, teacher.teach(labelled, allowed[used]), labelled)

    if len(labels) < MIN_LABELS:
        return fit(list(range(len(labels)))), False
    families = categories.leaves_under([categories.taxonomy.lineages[category][0] for _, category in labels])
    return fit_calibrated(fit, corpus.weighted[rows], [families, allowed], student.seed), True
