"""The categories that one request offers. A taxonomy too large for one request is offered a part at a time."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from risktag.llm.request import one_line, shortened
from risktag.taxonomy import Taxonomy

MAX_CHARACTERS = 20_000  # About 4,500 tokens.
MAX_CHOICES = 450  # Hosted servers limit the values in a schema, some to 500.
MAX_LINE_CHARACTERS = 1500
MAX_PREVIEW_CHARACTERS = 300


class Menu(NamedTuple):
    categories: list[int]
    text: str  # An indented outline of them.

    def fits(self) -> bool:
        return len(self.categories) <= MAX_CHOICES and len(self.text) <= MAX_CHARACTERS


class Menus:
    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self.children: defaultdict[int, list[int]] = defaultdict(list)  # Those of -1 are the top level.
        for category, parent in enumerate(taxonomy.parents):
            self.children[parent].append(category)

    def of(self, roots: Sequence[int]) -> list[Menu]:
        """One menu of `roots`, with as many levels below them as fit. Several, if the roots alone are too many."""
        for levels in range(self._taxonomy.depth, 0, -1):
            if (menu := self._outline(roots, levels)).fits():
                return [menu]
        middle = len(roots) // 2
        return self.of(roots[:middle]) + self.of(roots[middle:])

    def _outline(self, roots: Sequence[int], levels: int) -> Menu:
        categories, lines = [], []

        def add(category: int, level: int) -> None:
            is_last_level = level + 1 == levels
            categories.append(category)
            lines.append("  " * level + self._line(category, is_root=level == 0, preview_children=is_last_level))
            if not is_last_level:
                for child in self.children[category]:
                    add(child, level + 1)

        for root in roots:
            add(root, 0)
        return Menu(categories, "\n".join(lines))

    def _line(self, index: int, is_root: bool, preview_children: bool) -> str:
        category = self._taxonomy[index]
        notes = []
        if category.description and category.description.casefold() != category.name.casefold():
            notes.append(category.description)
        elif category.keywords:
            notes.append(f"Typical words: {', '.join(category.keywords)}.")
        if preview_children and self.children[index]:
            names = "; ".join(self._taxonomy[child].name for child in self.children[index])
            notes.append(f"Includes: {shortened(names, MAX_PREVIEW_CHARACTERS)}")
        line = f"- {category if is_root else category.name}" + (f" :: {' '.join(notes)}" if notes else "")
        return shortened(one_line(line), MAX_LINE_CHARACTERS)
