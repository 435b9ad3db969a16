"""The text of an Atlassian document, which is how Jira's API gives a description."""

from typing import Any

_INLINE = ("text", "mention", "emoji", "status", "date", "inlineCard")


def rich_text(document: dict[str, Any]) -> str:
    """A line for each paragraph, list item or table cell."""
    parts: list[str] = []
    pending: list[Any] = [document]  # A stack, since a document may be nested deeper than Python may recurse.
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            parts.append(node)
        elif isinstance(node, dict):
            attributes, content = node.get("attrs"), node.get("content")
            shown = attributes.get("text") or attributes.get("title") if isinstance(attributes, dict) else None
            edge = "" if node.get("type") in _INLINE else "\n"
            pending += [edge, *reversed(content if isinstance(content, list) else []), node.get("text") or shown, edge]
    return "\n".join(filter(None, map(str.strip, "".join(parts).splitlines())))
