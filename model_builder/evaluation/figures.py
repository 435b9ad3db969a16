"""Every figure of an evaluation. Its JSON form is these classes, field for field."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Averages:
    precision: Estimate
    recall: Estimate
    f1: Estimate


@dataclass(frozen=True)
class Coverage:
    """The share of texts that get a category, and how many of those get the right one."""

    share: float
    accuracy: float | None


@dataclass(frozen=True)
class Bin:
    texts: int
    score: float
    accuracy: float


@dataclass(frozen=True)
class CategoryFigures:
    code: str
    path: str
    gold: int
    chosen: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Pair:
    gold: str
    chosen: str
    texts: int


@dataclass(frozen=True)
class Acceptance:
    """Published results with at least this score can be accepted unread."""

    score: float
    share: float  # Of the texts.
    precision: float
    precision_low: float  # With 95% confidence.


@dataclass(frozen=True)
class Amounts:
    """Sums of absolute amounts, so that a recovery does not cancel a loss."""

    total: float
    misclassified: float
    accuracy: float | None  # The share of the total that is in the right category.


@dataclass(frozen=True)
class Comparison:
    """Weighted F1 of the model and its challenger, on the texts that the challenger answers."""

    texts: int
    model_f1: float
    challenger_f1: float
    difference: Estimate  # The model's less the challenger's.


@dataclass(frozen=True)
class PassMark:
    mark: float  # For weighted F1.
    outcome: Literal["pass", "fail", "inconclusive"]
    reason: str


@dataclass(frozen=True)
class Level:
    level: int
    texts: int
    weighted: Averages
    macro: Averages
    accuracy: float
    top_3_accuracy: float
    published: Coverage  # With the model's own abstentions. All else takes the best full path.
    coverage: dict[str, Coverage]  # By the lowest score accepted.
    calibrated: bool | None  # None when the model does not record how deep its labels went.
    calibration_error: float | None
    calibration: list[Bin]
    categories: list[CategoryFigures]  # Most frequent first.
    pairs: list[Pair]  # Most frequent first, the right ones included.
    acceptance: Acceptance | None  # None when no score is shown to reach the precision.
    amounts: Amounts | None
    against: Comparison | None
    pass_mark: PassMark | None

    @property
    def confusions(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.gold != pair.chosen]


@dataclass(frozen=True)
class Screening:
    """How well the model tells incidents from other texts."""

    non_incidents: int
    non_incidents_labelled: float | None  # The share that gets a category.
    incidents_refused: float | None  # The share that is called off-topic, or has no usable text.


@dataclass(frozen=True)
class Mistake:
    id: str
    level: int  # The first that is wrong.
    gold: str
    chosen: str
    amount: float | None


@dataclass(frozen=True)
class Sample:
    """What is known of the gold texts that were measured, and of those that were not."""

    near_copies: int  # Left out, as near copies of training texts.
    chosen_left_out: int  # Left out, as picked for review rather than drawn at random.
    chosen: int  # Measured, though so picked, because the file has no others.
    in_corpus: int | None  # None when the model does not record its corpus.
    repeated: int  # Texts that repeat another gold text.
    model_labelled: dict[str, int]  # By the model that gave the labels.
    without_amount: int


@dataclass(frozen=True)
class Evaluation:
    model: str
    calibrated: bool  # At every level of the taxonomy, as far as the model records.
    texts: int
    left_out: int  # Gold texts that were among the model's training labels, near copies included.
    sample: Sample
    limits: list[str]  # What a reader must know before trusting the figures.
    challenger: str | None
    target_precision: float
    levels: list[Level]
    screening: Screening
    misclassified: list[Mistake]  # The largest amounts first, then the highest levels.
    never_chosen: list[str]

    @property
    def passed(self) -> bool:
        return all(level.pass_mark.outcome == "pass" for level in self.levels if level.pass_mark)
