"""Finds what an address names, or refuses with a page that says what is missing."""

from fastapi import HTTPException

from risktag.taxonomy import Taxonomy
from risktag_ui.web.index import Row
from risktag_ui.web.registers.base import Register
from risktag_ui.web.site import Site


def category_with_code(taxonomy: Taxonomy, code: str) -> int:
    if code not in taxonomy.by_code:
        raise HTTPException(404, f'The model\'s taxonomy has no category "{code}". The model may have been replaced.')
    return taxonomy.by_code[code]


def register_of(site: Site) -> Register:
    if site.register is None:
        raise HTTPException(404, "This server was started without incidents. Give it a FILE, or --broker and --redis.")
    return site.register


def row_with_key(site: Site, key: str) -> Row:
    if row := register_of(site).index.get(key):
        return row
    raise HTTPException(404, f'There is no incident "{key}". It may have been deleted.')
