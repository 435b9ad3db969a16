"""The figures on the overview, for the whole taxonomy or under one category."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from risktag.taxonomy import Taxonomy
from risktag_ui.web.index import Total

UNSURE = ("partial", "abstained")


@dataclass
class Sum:
    incidents: int = 0
    amount: float = 0
    with_amount: int = 0

    def add(self, total: Total) -> None:
        self.incidents += total.incidents
        self.amount += total.amount
        self.with_amount += total.with_amount


@dataclass
class Summary:
    whole: Sum = field(default_factory=Sum)
    unsure: Sum = field(default_factory=Sum)
    statuses: Counter[str] = field(default_factory=Counter)
    children: defaultdict[int, Sum] = field(default_factory=lambda: defaultdict(Sum))
    rest: defaultdict[int, Sum] = field(default_factory=lambda: defaultdict(Sum))  # Paths that reach no child.


def summarise(totals: list[Total], taxonomy: Taxonomy, parent: int | None) -> Summary:
    """`children` and `rest` add up to `whole`."""
    above = [] if parent is None else taxonomy.lineages[parent]
    summary = Summary()
    for total in totals:
        lineage = taxonomy.lineages[total.category] if total.category >= 0 else []
        if lineage[: len(above)] != above:
            continue
        summary.whole.add(total)
        summary.statuses[total.status] += total.incidents
        if total.status in UNSURE:
            summary.unsure.add(total)
        if len(lineage) > len(above):
            summary.children[lineage[len(above)]].add(total)
        else:
            summary.rest[total.category].add(total)
    return summary
