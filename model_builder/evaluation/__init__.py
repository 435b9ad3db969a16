"""Measures a model against gold labels."""

from model_builder.evaluation.f1 import F1, f1_by_level
from model_builder.evaluation.figures import Evaluation
from model_builder.evaluation.measure import evaluate

__all__ = ["F1", "Evaluation", "evaluate", "f1_by_level"]
