"""`risktag web` as a process, and a Chromium to use it with."""

import re
import shutil
import sys
from contextlib import contextmanager

import httpx
from playwright.sync_api import expect, sync_playwright

from deploy.local.process import Process, require

PATIENCE_SECONDS = 60
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class WebProcess(Process):
    def __init__(self, arguments, log, command="web", **options):
        super().__init__([sys.executable, "-m", "risktag_ui", command, "--port", 0, *arguments], log, **options)

    def start(self):
        """Returns once it serves."""
        self.log_path.write_text("")
        super().start()
        (self.url,) = self.wait_until(lambda: re.findall(r"Serving on (http://\S+)/", self.log), 180)
        return self

    def request(self, method, path, **options):
        return httpx.request(method, self.url + path, trust_env=False, timeout=PATIENCE_SECONDS, **options)


@contextmanager
def chromium():
    require("chromium", "chromium")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


@contextmanager
def tab(browser, **options):
    """A page that fails its test if a script breaks or the content security policy is violated."""
    faults = []
    with browser.new_context(**options) as context:
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert not faults


def press(page, key):
    """A key that leads to another page."""
    with page.expect_navigation():
        page.keyboard.press(key)
