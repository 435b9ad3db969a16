"""The model that both demos show."""

from model_builder.build import build
from model_builder.inputs import read_examples
from risktag.files import SAMPLE, read_incidents, read_taxonomy
from risktag.model import Model


def build_sample_model() -> Model:
    """Basel with its own examples, and the sample incidents as its corpus."""
    basel = read_taxonomy("basel")
    return build(
        basel, [incident.text for incident in read_incidents(SAMPLE)], examples=read_examples(["basel"], basel)
    )
