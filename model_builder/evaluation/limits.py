"""What the figures cannot show, in words, and whether they meet a pass mark."""

from model_builder.evaluation.figures import Estimate, Level, PassMark, Sample
from risktag.artifact.manifest import Manifest

FEW_TEXTS = 100  # With fewer gold labels, a level's figures move by ten points or more.
MANY_REPEATS = 0.2  # Of the gold texts.


def is_calibrated(manifest: Manifest, level: int) -> bool | None:
    if not manifest.calibrated or level == 1:
        return manifest.calibrated and manifest.calibrated_levels != 0
    return None if manifest.calibrated_levels is None else level <= manifest.calibrated_levels


def describe_calibration(manifest: Manifest, depth: int) -> str | None:
    """None when every level is calibrated."""
    uncalibrated = "they rank, but are not probabilities"
    if not is_calibrated(manifest, 1):
        return f"The model's scores are uncalibrated: {uncalibrated}."
    if is_calibrated(manifest, depth) is None:
        return "The model does not record how deep its labels went, so scores below level 1 may be uncalibrated."
    if not is_calibrated(manifest, depth):
        last = manifest.calibrated_levels
        return f"The model's labels stop at level {last}. Deeper scores are uncalibrated: {uncalibrated}."
    return None


def describe_sample(sample: Sample, left_out: int, manifest: Manifest) -> list[str]:
    limits = []
    if left_out:
        copies = f", {sample.near_copies:,} of them as near copies" if sample.near_copies else ""
        limits.append(f"Left out {left_out:,} more, which were among the model's training labels{copies}.")
    if manifest.labelled_texts and not manifest.labelled_sketches:
        limits.append("This model is too old to show near copies of its training texts. Build it again to find them.")
    if sample.chosen_left_out:
        limits.append(f"Left out {sample.chosen_left_out:,} texts that were chosen for review, not drawn at random.")
    if sample.chosen:
        limits.append(
            "The gold texts were chosen for review, not drawn at random. They are not a fair sample, so the figures"
            " do not hold for other incidents."
        )
    for name, count in sample.model_labelled.items():
        limits.append(f"{count:,} gold labels are model-labelled, by {name}. They show agreement, not truth.")
    if sample.in_corpus is None:
        limits.append("This model is too old to show whether gold texts were in its corpus. Build it again to see.")
    elif sample.in_corpus:
        limits.append(
            f"{sample.in_corpus:,} gold texts were in the model's corpus, without their labels."
            " It may do less well on new incidents."
        )
    if sample.repeated:
        limits.append(f"{sample.repeated:,} gold texts repeat another, which makes the intervals too narrow.")
    if sample.without_amount:
        limits.append(f"{sample.without_amount:,} gold texts have no amount, and weigh nothing by amount.")
    return limits


def describe_levels(levels: list[Level]) -> list[str]:
    limits = [
        f"Only {level.texts} gold labels reach level {level.level}, so its figures and intervals are rough."
        for level in levels
        if level.texts < FEW_TEXTS
    ]
    if all(level.accuracy == 1 for level in levels):
        limits.append("The model matches every gold label. Check that they were not copied from its own output.")
    return limits


def judge(mark: float, f1: Estimate, sample: Sample, texts: int) -> PassMark:
    """A pass needs the whole interval at or above the mark, on a fair sample that people labelled."""
    if f1.value < mark:
        return PassMark(mark, "fail", "weighted F1 is below the mark")
    doubts = {
        "the gold texts are not a random sample": sample.chosen > 0,
        "gold labels are model-labelled": bool(sample.model_labelled),
        "many gold texts repeat another": sample.repeated > MANY_REPEATS * texts,
        "the interval reaches below the mark, so more gold labels are needed": f1.low < mark,
    }
    if reasons := [reason for reason, applies in doubts.items() if applies]:
        return PassMark(mark, "inconclusive", "; ".join(reasons))
    return PassMark(mark, "pass", "the whole interval of weighted F1 is at or above the mark")
