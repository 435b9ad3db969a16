"""The text that a person would read, from what exports and rich-text editors write."""

import html
import re

from risktag.errors import InputError

MAX_TAGS = 20_000  # Parsing HTML takes time with the square of its depth.

_BLOCKS = "p|br|div|li|ul|ol|tr|td|th|table|h[1-6]|hr|blockquote|pre|html|body"
_INLINE = "a|b|i|u|em|strong|span|font|img|sup|sub|script|style"
_ATTRIBUTES = r"(?:\s[^<>=]*+=[^<>]*+|\s*+/?)>"
# Only real tags make a text HTML: "<jo@bank.example>" and "loss <a million, gain >" are prose.
_TAG = re.compile(rf"</?(?:{_BLOCKS}|{_INLINE}){_ATTRIBUTES}", re.IGNORECASE)
_BLOCK = re.compile(rf"</?(?:{_BLOCKS}){_ATTRIBUTES}", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{2,8};")


def plain_text(text: str) -> str:
    # Each test for one character runs at memory speed, so ordinary text meets no regular expression.
    if "_" in text:
        text = text.replace("_x000D_", "\r")  # Excel's escape for a carriage return.
    if "\r" in text:
        text = re.sub(r"\r+\n?", "\n", text)
    if "<" in text and _TAG.search(text):
        return _strip_html(text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return text.strip()


def _strip_html(text: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    if text.count("<") > MAX_TAGS:
        raise InputError(f"The text has more than {MAX_TAGS:,} HTML tags, which is the limit.")
    page = LexborHTMLParser(_BLOCK.sub("\n", text))
    page.strip_tags(["script", "style"])
    return "\n".join(filter(None, map(str.strip, page.text().splitlines())))
