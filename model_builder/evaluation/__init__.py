"""Measures a model against gold labels."""

from model_builder.evaluation.f1 import F1, f1_by_level
from model_builder.evaluation.measure import Evaluation, evaluate

__all__ = ["F1", "Evaluation", "evaluate", "f1_by_level"]
