"""The tuned numbers of the default method. They are the same for all taxonomies, and each manifest records them.

docs/accuracy.md says which sets they were chosen on, and `python -m benchmarks.ablation` what each step is worth.
A "half-trusted" number is the amount of something at which it counts for half.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hyperparameters:
    # Features.
    lead_emphasis: float = 2.0  # News opens with what happened. Other texts may not, so with no examples it is a third.
    keyword_weight: float = 0.7  # Of a leaf's keywords together, in its vector. More would drown its name.

    # The teacher's first logits. Each similarity is standardised, so its weight is in logits per deviation.
    path_weight: float = 0.55  # The encoder's view of the leaf's path and description.
    family_weight: float = 0.4  # The same for its top-level family, which evens out vague leaf names.
    dictionary_weight: float = 0.22  # LSA's view, which knows the corpus's own wording.
    examples_weight: float = 0.2  # A term model of the names, keywords and examples. Many examples add 1.

    # A leaf is expected to be common if:
    closeness_prior: float = 3.0  # its name and path are close to the corpus as a whole,
    mention_prior: float = 0.25  # the corpus uses its words,
    synonym_cosine: float = 0.7  # or words at least this close to them,
    typicality_prior: float = 1.3  # it is more like its parent than its siblings are,
    branching_prior: float = 0.3  # it has few siblings,
    family_size_prior: float = 0.45  # and its family has drawn many texts.
    half_trusted_leaves: int = 25  # A short taxonomy has few unused leaves, so there these guesses mislead.

    # Refining on the corpus.
    rounds: int = 8  # More change little.
    centroid_weight: float = 2.7  # Low, since the centroids of unused leaves steal texts.
    neighbour_share: float = 0.75  # Of a text's probabilities, what comes from its nearest texts.
    half_trusted_crowding: int = 16  # With fewer texts to a leaf, a text's neighbours mostly belong to others.
    evenness_power: int = 7  # Only a corpus that looks very even is treated as even: the mistake is costly.
    even_centroid_weight: float = 85.0  # In an even corpus centroids lead,
    even_balancing: float = 4.2  # and a leaf that grows is held back.
    lsa_weight: float = 2.8  # Of LSA beside the encoder, in finding like texts.
    shared_term_weight: float = 8.0  # Of shared rare terms, in finding nearest texts.
    half_trusted_length: int = 30  # Shorter texts share too few terms for either of those two to say much.
    sharpening: float = 2.5  # Averaging over neighbours flattens probabilities, and this power restores them.

    # Labels.
    embedding_variance: float = 14.0  # How far a label moves texts with like embeddings,
    term_variance: float = 3.0  # and texts with like terms.
    half_trusted_labels: int = 10  # With more, labels rather than guesses say what is common.
    labelled_centroid_weight: float = 4.5  # Higher, since labels show which leaves are used.
    labelled_balancing: float = 0.5  # Keeps those from swallowing the leaves that no label has.
    label_weight: float = 3.0  # Of a labelled text, against one that the teacher labelled.

    # Examples.
    own_words_weight: float = 3.0  # Of a name, description or keyword, which defines a category, against an example.
    half_trusted_examples: int = 5  # For each leaf. With more, the corpus teaches wording but not what is common.
    no_incident_bias: float = -0.5  # Balances news that gets a label against incidents that get none.

    # The student.
    epochs: int = 10  # Stopping early is its only regularisation.
    own_rate: float = 3.0  # The step for a term's own weights.
    shared_rate: float = 0.3  # The step for the weights that it shares with terms of like meaning.
    half_trusted_terms: int = 100  # For each leaf. With fewer, the embeddings lead.
    plenty_of_texts: int = 600  # For each leaf. With more, smaller steps get as far and fit less noise.
    missing_family_gain: float = 2.5  # Added to the weights of a family that the corpus lacks,
    thin_family: int = 12  # and half of it for one with this many texts.
    parent_sharing: float = 0.3  # What a leaf learns from the texts of its relatives.
    bayes_share: float = 0.26  # Of Naive Bayes in the student. Many examples double it.
    bayes_smoothing: float = 0.03  # The weight that every term has for every leaf before any text is seen.
    bayes_scale: float = 1.8  # Brings its logits to the scale of logistic regression's.

    # Topicality.
    known_text_share: float = 0.6  # Of an incident's terms, those drawn from the corpus and the examples,
    near_word_share: float = 0.3  # and from words near the taxonomy's. The rest are general English.
    nearness_sharpness: float = 20.0  # How fast a word becomes likelier as it nears a category,
    max_nearness: float = 0.35  # up to this cosine.
    unknown_topicality: float = -0.5  # An unknown word counts a little against.
    max_topicality_allowance: float = 0.45  # How far the bar may drop, for a wide corpus or given examples of `none`.
