"""Keeps answers on disk, so that a run that is repeated or interrupted pays for nothing twice.

An answer may quote its incident. So each is encrypted with a key that is derived from its request, and requests are
not stored: only someone who already has the incident's text can read the answer.
"""

import logging
import os
from base64 import urlsafe_b64encode
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile

from cryptography.fernet import Fernet, InvalidToken

FOLDER_NAME = "answers-1"  # The number is the format's version.


class AnswerCache:
    def __init__(self) -> None:
        self.folder = Path(os.environ.get("RISKTAG_CACHE") or Path.home() / ".cache" / "risktag") / FOLDER_NAME
        self._has_warned = False

    def get(self, request: str) -> str | None:
        path, cipher = self._locate(request)
        try:
            return cipher.decrypt(path.read_bytes()).decode()
        except (OSError, InvalidToken):
            return None

    def put(self, request: str, answer: str) -> None:
        path, cipher = self._locate(request)
        try:
            self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            with NamedTemporaryFile(dir=self.folder, delete=False) as file:
                file.write(cipher.encrypt(answer.encode()))
            Path(file.name).replace(path)
        except OSError as error:
            if not self._has_warned:
                warning = "%s: %s. Answers are not kept, so another run would pay again. Set RISKTAG_CACHE."
                logging.getLogger(__name__).warning(warning, self.folder, error.strerror)
            self._has_warned = True

    def _locate(self, request: str) -> tuple[Path, Fernet]:
        key = sha256(request.encode()).digest()
        return self.folder / sha256(key).hexdigest(), Fernet(urlsafe_b64encode(key))
