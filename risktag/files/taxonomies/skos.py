"""A SKOS concept scheme, as a row for each concept."""

import re
from pathlib import Path
from typing import Any

import orjson

from risktag.errors import InputError
from risktag.fields import Record
from risktag.files.formats.streams import ending_of, read_whole
from risktag.files.table import Table, counted

FORMATS = {
    ".ttl": "turtle",
    ".nt": "nt",
    ".rdf": "xml",
    ".skos": "xml",
    ".owl": "xml",
    ".xml": "xml",
    ".jsonld": "json-ld",
}
COLUMNS = ["uri", "parent", "name", "code", "description", "keywords", "examples"]


def read(path: Path) -> Table:
    from rdflib import OWL, RDF, SKOS, Literal, Namespace

    graph, labels = _parse(path), Namespace("http://www.w3.org/2008/05/skos-xl#")
    pairs = {*graph.subject_objects(SKOS.broader), *((below, above) for above, below in graph[: SKOS.narrower :])}
    concepts = {*graph.subjects(RDF.type, SKOS.Concept), *(below for below, _ in pairs)}
    concepts |= {above for _, above in pairs if (above, SKOS.prefLabel, None) in graph}
    retired = concepts.intersection(graph.subjects(OWL.deprecated, Literal(True)))
    concepts -= retired
    if not concepts:
        raise InputError(f"{path}: the file has no SKOS concepts. Export the taxonomy as SKOS, or as a table.")
    parents: dict[Any, list[str]] = {}
    for below, above in sorted(pairs):
        if above in concepts:
            parents.setdefault(below, []).append(str(above))

    def row(concept: Any) -> Record:
        names = _in_english(graph.objects(concept, SKOS.prefLabel | labels.prefLabel / labels.literalForm))
        return {
            "uri": str(concept),
            "parent": parents.get(concept, [""])[0],
            "name": names[0] if names else re.split(r"[/#]", concept)[-1],
            "code": min(map(str, graph.objects(concept, SKOS.notation)), default=""),
            "description": _in_english(graph.objects(concept, SKOS.definition | SKOS.scopeNote)),
            "keywords": _in_english(graph.objects(concept, SKOS.altLabel | SKOS.hiddenLabel)),
            "examples": _in_english(graph.objects(concept, SKOS.example)),
        }

    # A graph has no order, and the same file must always build the same model.
    rows = sorted(map(row, concepts), key=lambda each: (_padded(each["code"]), each["name"], each["uri"]))
    table = Table(str(path), COLUMNS, enumerate(rows, 1), "concept")
    if retired:
        table.passed_over.append(counted(len(retired), "deprecated concept"))
    if several := sum(len(each) > 1 for each in parents.values()):
        table.cautions.append(f"Only the first broader concept is kept for {counted(several, 'concept')} with several.")
    return table


def _parse(path: Path) -> Any:
    from rdflib import Graph

    text, syntax = read_whole(path), FORMATS.get(ending_of(path), "json-ld")
    try:
        if syntax == "json-ld" and _refers_to_a_context(orjson.loads(text)):
            raise InputError(f"{path}: its @context is in another file, which is never fetched. Export it as Turtle.")
        return Graph().parse(data=text, format=syntax, publicID="urn:taxonomy/")
    except InputError:
        raise
    except Exception as error:  # Each of rdflib's parsers has errors of its own.
        raise InputError(f"{path}: not readable as SKOS ({' '.join(str(error).split())[:200]}).") from None


def _refers_to_a_context(value: object, is_context: bool = False) -> bool:
    if isinstance(value, dict):
        return any(_refers_to_a_context(inner, key in ("@context", "@import")) for key, inner in value.items())
    if isinstance(value, list):
        return any(_refers_to_a_context(item, is_context) for item in value)
    return is_context and isinstance(value, str)


def _in_english(literals: Any) -> list[str]:
    """The texts in English or with no language or, failing those, the ones in the first language."""
    by_language: dict[str, list[str]] = {}
    for literal in literals:
        if hasattr(literal, "language"):
            by_language.setdefault((literal.language or "en").partition("-")[0].lower(), []).append(str(literal))
    return sorted(set(by_language.get("en") or by_language.get(min(by_language, default=""), [])))


def _padded(code: str) -> str:
    """Sorts 1.2 before 1.10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), code)
