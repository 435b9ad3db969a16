"""Takes the README's picture again, or with a folder, one of every page: light and dark, wide and narrow.

python -m tests.risktag_ui.web.screenshots [FOLDER]
"""

import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.services.web import WebProcess, chromium, press, tab

README_PICTURE = Path(__file__).parents[3] / "docs" / "review.png"
SCREENS = {"wide": {"width": 1280, "height": 800}, "narrow": {"width": 390, "height": 800}}


def visit_every_page(page, url):
    """Yields a name at each page."""
    page.goto(f"{url}/review?queue=amount")
    press(page, "1")
    yield "review"
    page.keyboard.press("/")
    page.keyboard.type("card")
    yield "picker"
    page.keyboard.press("Escape")
    page.keyboard.press("?")
    yield "keys"
    addresses = {
        "category": "/?category=ET4",
        "incidents": "/incidents?sort=amount",
        "no-match": "/incidents?q=zebra",
        "error": "/incident?id=gone",
        "overview": "/",
    }
    for name, address in addresses.items():
        page.goto(url + address)
        yield name
    page.fill("#text", "A teller took cash from dormant accounts and hid it with false entries.")
    press(page, "Control+Enter")
    yield "trial"
    page.goto(f"{url}/incidents?decided_by=person")
    page.keyboard.press("j")
    press(page, "Enter")
    yield "incident"


def main(folder):
    with (
        TemporaryDirectory() as scratch,
        WebProcess(["--web"], Path(scratch, "log"), "demo") as demo,
        chromium() as browser,
    ):
        if folder is None:
            with tab(browser, viewport={"width": 1280, "height": 750}) as page:
                next(visit_every_page(page, demo.url))
                page.locator(".session span[title]").evaluate("name => name.remove()")  # The login name.
                page.screenshot(path=README_PICTURE)
            return
        for (width, screen), scheme in product(SCREENS.items(), ("light", "dark")):
            with tab(browser, viewport=screen, color_scheme=scheme) as page:
                for name in visit_every_page(page, demo.url):
                    page.screenshot(path=Path(folder, f"{name}-{width}-{scheme}.png"))


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else None)
