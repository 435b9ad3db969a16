"""A tree of categories, of any and uneven depth. A category is its path, since names repeat."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from risktag.errors import InputError
from risktag.limits import MAX_CATEGORIES, MAX_LEVELS

PATH_SEPARATOR = " > "
NO_INCIDENT = "none"  # The label of a text that is no incident, unless the taxonomy has a category of this name.


@dataclass(frozen=True)
class Category:
    path: tuple[str, ...]
    code: str = ""
    description: str = ""
    keywords: tuple[str, ...] = ()
    not_keywords: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.path[-1]

    def __str__(self) -> str:
        return PATH_SEPARATOR.join(self.path)


class Taxonomy:
    """Categories by index, each parent before its children.

    Parents that are not listed are added. A category with no code gets its path as one: unlike a
    running number, that stays true when rows are added, so stored corrections keep their meaning.
    """

    def __init__(self, categories: Iterable[Category]) -> None:
        by_path: dict[tuple[str, ...], Category] = {}
        for category in categories:
            if len(category.path) > MAX_LEVELS:
                raise InputError(f'"{category.name}" is more than {MAX_LEVELS} levels deep, which is the limit.')
            for level in range(1, len(category.path)):
                by_path.setdefault(category.path[:level], Category(category.path[:level]))
            by_path[category.path] = category
            if len(by_path) > MAX_CATEGORIES:
                raise InputError(f"The taxonomy has more than {MAX_CATEGORIES:,} categories, which is the limit.")
        if not by_path:
            raise InputError("The taxonomy has no categories.")
        self.categories = [replace(category, code=category.code or str(category)) for category in by_path.values()]
        index = {path: i for i, path in enumerate(by_path)}
        self.parents = [index.get(path[:-1], -1) for path in by_path]
        self.lineages = [[index[path[: level + 1]] for level in range(len(path))] for path in by_path]
        self.leaves = sorted(set(range(len(index))) - set(self.parents))
        self.depth = max(map(len, by_path))
        self.by_code: dict[str, int] = {}
        for i, category in enumerate(self.categories):
            if (first := self.by_code.setdefault(category.code, i)) != i:
                raise InputError(f'"{self[first]}" and "{category}" share the code "{category.code}". Change one.')

    def __len__(self) -> int:
        return len(self.categories)

    def __getitem__(self, index: int) -> Category:
        return self.categories[index]

    def __iter__(self) -> Iterator[Category]:
        return iter(self.categories)

    def find(self, label: str | Sequence[str]) -> int:
        """The index of the category that a code, a path or a unique name stands for. Case and spacing are ignored."""
        text = label if isinstance(label, str) else PATH_SEPARATOR.join(label)
        if isinstance(label, str) and label in self.by_code:
            return self.by_code[label]
        matches = next((found for table in self._spellings if (found := table.get(_key(text)))), [])
        if not matches:
            raise InputError(f'The taxonomy has no category "{text}".')
        if len(matches) > 1:
            paths = " or ".join(f'"{self[i]}"' for i in matches[:3])
            raise InputError(f'"{text}" may mean {paths}. Give its code or its whole path.')
        return matches[0]

    def means_no_incident(self, label: str) -> bool:
        return _key(label) == NO_INCIDENT and not any(NO_INCIDENT in table for table in self._spellings)

    @cached_property
    def _spellings(self) -> list[dict[str, list[int]]]:
        tables: list[dict[str, list[int]]] = [defaultdict(list) for _ in range(3)]
        for i, category in enumerate(self.categories):
            for table, spelling in zip(tables, (str(category), category.code, category.name), strict=True):
                table[_key(spelling)].append(i)
        return tables


def _key(text: str) -> str:
    return " ".join(text.replace(">", " > ").casefold().split())
