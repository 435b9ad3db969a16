"""The default method: a teacher labels the corpus while building, and a linear student over terms is what ships."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from model_builder.dictionaries.fitting import fit_dictionaries, place_categories
from model_builder.export import Learnt, make_weights
from model_builder.features.categories import Categories
from model_builder.features.cleaning import clean_corpus
from model_builder.features.cleaning.names import find_names
from model_builder.features.corpus import CleanCorpus
from model_builder.features.embeddings import embed_terms, embed_texts
from model_builder.features.encoder import Encoder
from model_builder.features.lsa import fit_lsa
from model_builder.features.sampling import sample_distinct
from model_builder.hyperparameters import Hyperparameters
from model_builder.settings import BuildSettings, Resources
from model_builder.student.calibration import fit_calibrated
from model_builder.student.linear import Linear
from model_builder.student.topicality import fit_topicality
from model_builder.student.training import Student
from model_builder.supervision.examples import Example, from_examples, trust_in_examples
from model_builder.supervision.labels import Labels
from model_builder.supervision.priors import evenness, log_priors
from model_builder.supervision.similarity import find_neighbours, place_texts, similarity_logits
from model_builder.supervision.supervisor import Supervisor
from model_builder.supervision.teacher import Teacher
from risktag.inference.scorer import Rules
from risktag.taxonomy import Taxonomy

MIN_TEXTS_TO_TEACH = 30
LSA_DIMENSIONS = 200


def learn(
    taxonomy: Taxonomy,
    texts: Sequence[str],
    labels: Sequence[Example],
    examples: Sequence[Example],
    settings: BuildSettings,
    resources: Resources,
    tuned: Hyperparameters,
) -> Learnt:
    # Of a label that says "no incident", only the wording is of use, as with an example.
    non_incidents = {text: None for text, category in labels if category is None}
    examples = [*examples, *non_incidents.items()]
    labelled = {text: category for text, category in labels if category is not None}
    sample = [text for text in sample_distinct(texts, len(taxonomy.leaves), settings.seed) if text not in non_incidents]

    encoder = Encoder(resources.encoder)
    categories = Categories(taxonomy, encoder, tuned.keyword_weight)
    trust = trust_in_examples(examples, categories, tuned)
    corpus = _clean(taxonomy, sample, list(labelled), [text for text, _ in examples], encoder, settings)
    corpus = replace(corpus, trust_in_examples=trust, lead_emphasis=tuned.lead_emphasis * min(1, 1 / 3 + trust))
    embeddings = embed_terms(encoder, corpus, taxonomy)
    projection = fit_lsa(corpus.weighted, settings.projection.dimensions or LSA_DIMENSIONS, settings.seed)
    dictionaries = fit_dictionaries(taxonomy, corpus, projection, settings, resources)

    student = Student(categories.lineages, embeddings, (1 + trust) * tuned.bayes_share, tuned, settings.seed)
    supervisor = Supervisor(student, categories, corpus, from_examples(examples, categories, corpus, tuned))
    teacher = None
    if len(corpus.texts) >= MIN_TEXTS_TO_TEACH:
        embedded = embed_texts(encoder, corpus, len(sample), embeddings, settings.seed)
        latent, placed = corpus.weighted @ projection, place_categories(taxonomy, dictionaries, corpus, projection)
        similarity = similarity_logits(embedded, latent, placed, categories, tuned)
        similarity += (tuned.examples_weight + trust) * supervisor.logits_by_examples[:, :-1]
        priors = log_priors(embedded, corpus, embeddings, categories, tuned)
        points = place_texts(embedded, latent, corpus.weighted, tuned)
        neighbours = find_neighbours(points, corpus.weighted, tuned)
        even = evenness(embedded, categories)
        teacher = Teacher(categories, corpus.weighted, points, neighbours, similarity, priors, even, 1 - trust, tuned)
    linear = _fit(supervisor, teacher, labelled)

    incidents = [text for text, category in examples if category is not None]
    topicality, unknown_topicality = fit_topicality(corpus, incidents, embeddings, categories, tuned)
    # Examples of what is no incident judge a text better than its topicality does, so they lower that bar.
    lenience = trust * tuned.max_topicality_allowance if len(incidents) < len(examples) else 0
    weights = make_weights(corpus.idf, topicality + lenience, linear.weights, linear.bias)
    rules = Rules(settings.min_score, unknown_topicality + lenience, lead_emphasis=corpus.lead_emphasis)
    return Learnt(corpus, dictionaries, weights, rules, {"encoder": encoder.hash})


def _fit(supervisor: Supervisor, teacher: Teacher | None, labelled: dict[str, int]) -> Linear:
    corpus, categories = supervisor.corpus, supervisor.categories
    row_of = {text: row for row, text in enumerate(corpus.texts)}
    labels = Labels(np.array([row_of[text] for text in labelled], int), categories.leaves_under([*labelled.values()]))
    families = categories.leaves_under([categories.taxonomy.lineages[category][0] for category in labelled.values()])
    return fit_calibrated(
        lambda places: supervisor.fit(teacher, labels.take(places)),
        corpus.weighted[labels.rows],
        [families, labels.allowed],
        supervisor.student.seed,
    )


def _clean(
    taxonomy: Taxonomy,
    sample: list[str],
    labelled: list[str],
    examples: list[str],
    encoder: Encoder,
    settings: BuildSettings,
) -> CleanCorpus:
    """The sample, followed by the labelled texts that it lacks."""
    extra = sorted(set(labelled) - set(sample))
    names = find_names(sample, [*labelled, *examples], encoder)
    corpus = clean_corpus(sample, taxonomy, settings.cleaning, [*extra, *examples], names, general=True)
    return replace(corpus, texts=[*sample, *extra], examples=examples)
