"""The text that a person would read, from what exports and rich-text editors write.

An HTML parser is no use here. It takes "<script>" or "<EUR 5k" in a sentence for a tag and drops the rest, and the tree
that it builds can grow with the square of the text. So tags are matched in one pass, and whatever is in doubt is kept.
"""

import html
import re
from collections.abc import Iterator


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_BLOCKS = _names("p br div li ul ol tr td th table h1 h2 h3 h4 h5 h6 hr blockquote pre html body")
_INLINE = _names("a b i u em strong span font img sup sub")
_CODE = _names("script style")
# These start a new line only where two words would otherwise run together.
_SEPARATORS = _names(
    "address article aside caption center dd details dl dt fieldset figcaption figure footer form header legend main"
    " nav option section summary tbody tfoot thead title"
)
_OTHERS = _names("area base col colgroup embed head iframe input link meta param source track wbr")
_ELEMENTS = _BLOCKS | _INLINE | _SEPARATORS | _OTHERS

# Attributes must begin as real ones do, so "<a million, gain >" and "<A after a flood, loss=5k >" are prose.
_FLAGS = "async|border|checked|compact|controls|defer|disabled|download|hidden|itemscope|noshade|nowrap|selected"
_USUAL = (
    "align|alt|bgcolor|border|cellpadding|cellspacing|charset|class|clear|color|colspan|dir|face|height|href|id|lang"
    "|language|link|name|rel|rowspan|size|span|src|start|style|target|title|type|valign|width"
    "|background|content|contenteditable|headers|hspace|loading|role|scope|spellcheck|tabindex|value|vlink|vspace"
)
_FIRST_ATTRIBUTE = rf"""(?:{_USUAL}|\w++[:-][\w:-]++)\s*+=|\w++\s*+=\s*+\\?["']|(?:data-|x:)\w"""
_UP_TO_THE_END = r"""(?:=\s*+"[^"<]*+"|=\s*+'[^'<]*+'|[^<>])*+"""
_ATTRIBUTES = rf"(?:\s++(?:{_FLAGS})(?![\w=]))*+(?:\s++(?={_FIRST_ATTRIBUTE}){_UP_TO_THE_END}|\s*+/?)"
_MARKUP = re.compile(
    rf"<(?P<end>/?)(?P<name>[a-z][a-z\d-]*+(?::[a-z][\w-]*+)?){_ATTRIBUTES}>"
    r"|<!--(?:(?!<!--).)*?-->|<!\[CDATA\[|\]\]>|<(?:!doctype|\?xml|!\[if|!\[endif)[^<>]*+>",
    re.IGNORECASE | re.DOTALL,
)
_END_TAG = re.compile(r"</([a-z][\w:-]*+)\s*+>", re.IGNORECASE)
_PROSE = re.compile(r"(?:[^\W\d_]++[,.]?\s++){4}")
_BARE_WORDS = re.compile(rf"\s{_PROSE.pattern}")
_QUOTED = re.compile(r"""=\s*+(?:"[^"]*+"|'[^']*+')""")
_PROGRAM = re.compile(r"[{}]|\w\(|\w\s?=\s?\S.{0,200};")
_ENTITY = re.compile(r"&#?\w{2,8};")
_ENTITY_IN_HTML = re.compile(r"&#?\w{1,32};?")
_WORD_BREAK = "\0"  # Stands for one of _SEPARATORS while a text is stripped.


class PlainText(str):
    """A text that has been stripped. What still looks like markup in it is part of what its author wrote."""

    __slots__ = ()


def plain_text(text: str) -> str:
    """Removes HTML and Excel's escapes. Calling it on its own result changes nothing."""
    if type(text) is PlainText:
        return text
    # Each test for one character runs at memory speed, so ordinary text meets no regular expression.
    if "_" in text:
        text = text.replace("_x000D_", "\r")  # Excel's escape for a carriage return.
    if "\r" in text:
        text = re.sub(r"\r+\n?", "\n", text)
    if "<" in text and (stripped := _strip_html(text)) is not None:
        return already_plain(stripped)
    if "&" in text and _ENTITY.search(text):
        return already_plain(_ENTITY.sub(_unescape, text).strip())
    return text.strip()


def already_plain(text: str) -> str:
    """Marks a text as stripped, so that `plain_text` leaves it alone."""
    return PlainText(text) if "<" in text or "&" in text or "\r" in text or "_x000D_" in text else text


def escaped(text: str) -> str:
    """A plain text as it must be written to a file or a record, for the reader to get the same text back.

    Nearly every text is written as it is.
    """
    text = str(text)  # Drops the mark of PlainText, as writing it does.
    if plain_text(text) != text:
        text = html.escape(text, quote=False).replace("\r", "&#13;").replace("_x000D_", "&#95;x000D_")
    # In a CSV file of ours, such an apostrophe would be taken for the one that guards against formulas.
    return f"&#39;{text[1:]}" if re.match(r"'+[=+@\t-]", text) else text


def _strip_html(text: str) -> str | None:
    """None if the text is not HTML."""
    text = text.replace(_WORD_BREAK, "")
    parts, position, is_html = [], 0, False
    for start, end, name in _markup(text):
        parts.append(text[position:start])
        position = end
        if name in _BLOCKS:
            parts.append("\n")
        elif name in _SEPARATORS:
            parts.append(_WORD_BREAK)
        is_html = is_html or name in _BLOCKS or name in _INLINE or name in _CODE
    if not is_html:
        return None
    text = "".join(parts) + text[position:]
    if "&" in text:
        text = _ENTITY_IN_HTML.sub(_unescape, text)
    if _WORD_BREAK in text:
        text = re.sub(r"(?<=[^\s\0])\0++(?=\S)", "\n", text).replace(_WORD_BREAK, "")
    return "\n".join(filter(None, map(str.strip, text.splitlines())))


def _markup(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and element name of each stretch to remove, in order."""
    closed = {name.lower() for name in _END_TAG.findall(text)}
    removed_up_to = 0
    for tag in _MARKUP.finditer(text):
        start, end = tag.span()
        name = (tag["name"] or "").lower()
        if start < removed_up_to or (name and _swallows_prose(tag[0])):
            continue
        if name in _CODE:
            if not tag["end"] and (removed_up_to := _end_of_code(text, name, end)):
                yield start, removed_up_to, name
        elif not name or name in _ELEMENTS or name in closed or ":" in name[:4] or tag[0].endswith(("/>", '">')):
            # Word's tags have a short prefix, as in "<o:p>". Anything else, such as "<redacted>", is a word.
            yield start, end, name


def _swallows_prose(tag: str) -> bool:
    """Whether a tag was only mentioned, and the ">" that seems to close it belongs to a later sentence."""
    return tag.count(" ") > 4 and bool(_BARE_WORDS.search(_QUOTED.sub("", tag)))


def _end_of_code(text: str, name: str, start: int) -> int:
    """Where a script or style element ends, or 0 if the text only mentions its tag."""
    following = re.compile(rf"<(/?){name}\b[^<>]*+>", re.IGNORECASE).search(text, start)
    if not following or not following[1]:
        return 0
    content = text[start : following.start()]
    return 0 if _PROSE.match(content.lstrip(" ,.")) and not _PROGRAM.search(content) else following.end()


def _unescape(entity: re.Match[str]) -> str:
    return html.unescape(entity[0])
