"""What the pages call the values in results."""

from typing import NamedTuple

from model_builder.review.selection import AMOUNT, DOUBT, RANDOM, WORTH_LABELLING
from risktag_ui.web.index import NO_CATEGORY, NOT_AN_INCIDENT


class Queue(NamedTuple):
    name: str
    purpose: str


class Outside(NamedTuple):
    """A choice beside the taxonomy's categories. No category has its code, which a taxonomy reads as blank."""

    code: str
    name: str


STATUSES = {
    "labelled": "Down to the last level",
    "partial": "Sure only of a parent",
    "abstained": "Given no category",
    "corrected": "Decided by a person",
}
DECIDERS = {"model": "Model", "llm": "Language model", "person": "Person"}
REASONS = {
    "low_confidence": "The model is not sure enough to go further.",
    "off_topic": "The text does not seem to describe an incident of this taxonomy.",
    "no_usable_text": "The text has no word that the model knows.",
    "unsupported_language": "The text is in a language that the model does not read.",
}
OUTSIDE_THE_TREE = {NO_CATEGORY: Outside("-", "No category"), NOT_AN_INCIDENT: Outside("n/a", "Not an incident")}
QUEUES = {
    WORTH_LABELLING: Queue("Most worth labelling", "A typical incident of each kind. These teach the model most."),
    DOUBT: Queue("Most doubtful", "The incidents that the model is least sure of."),
    AMOUNT: Queue("Largest amount", "The largest amounts first."),
    RANDOM: Queue("Random, for measuring", "A fair sample to evaluate the model with. Skip as few as you can."),
}
KEYS = (
    ("123", "Accept a suggestion"),
    ("P", "Accept the first suggestion's parent"),
    ("/", "Search the taxonomy or the incidents"),
    ("X", "Not an incident"),
    ("N", "Write a note, then Enter"),
    ("S", "Skip"),
    ("U", "Undo your last answer"),
    ("JK", "Move down or up a list"),
    ("←→", "Previous or next page"),
    ("OIR", "Overview, Incidents, Review"),
)
