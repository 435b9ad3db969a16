"""Where the language model is, and how hard it may be pressed."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from risktag.errors import InputError

KEY_VARIABLE = "RISKTAG_LLM_KEY"
DEFAULT_CONCURRENCY = 4
DEFAULT_BELOW = 0.5  # For --llm-below. Under it, the frozen model takes its leaf to be more likely wrong than right.


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str
    concurrency: int = DEFAULT_CONCURRENCY
    requests_per_minute: int | None = None
    retries: int = 5  # About 15 seconds of waiting in all, unless the server asks for more.
    timeout_seconds: float = 300  # For each try. A server with no GPU can need minutes for its first prompt.
    key: str = field(default_factory=lambda: os.environ.get(KEY_VARIABLE, "").strip(), init=False, repr=False)

    def __post_init__(self) -> None:
        if not _is_web_address(self.url):
            raise InputError("--llm must be the server's http or https address, such as http://localhost:8000/v1.")
        if "@" in urlsplit(self.url).netloc:
            raise InputError(f"--llm must not hold a user name or password. Put the key in {KEY_VARIABLE}.")
        if not self.model.strip():
            raise InputError("--llm needs --llm-model: the name by which the server knows the language model.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds a line break or another character that no key has. Set it again.")

    @property
    def base_url(self) -> str:
        """The address without its query, which may hold a secret. Providers often give it with the method's path."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/chat/completions')}"


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False
