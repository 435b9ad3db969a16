"""A child process with a log file, and ways to wait for it."""

import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self, TypeVar

CACHE = Path(__file__).parents[2] / ".cache"
LOG_TAIL_CHARACTERS = 3000  # How much of a log an error quotes.

T = TypeVar("T")


class MissingProgramError(Exception):
    """A program is not installed. The message says how to get it."""


def require(program: str, package: str) -> None:
    if not shutil.which(program):
        raise MissingProgramError(f"{program} is missing. On Debian or Ubuntu: sudo apt-get install {package}")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
    return port


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition: Callable[[], T], seconds: float = 90, describe: Callable[[], str] = lambda: "") -> T:
    """Calls `condition` until it returns a true value, and returns that value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s. {describe()}")
        time.sleep(0.1)
    return value


class Process:
    """Runs for the length of a `with` block. After `kill`, `start` runs it again and appends to the same log."""

    def __init__(self, command: Iterable[object], log: Path, **options: Any) -> None:
        """`options` are passed on to `subprocess.Popen`."""
        self.command = [str(part) for part in command]
        self.log_path = Path(log)
        self.options = options
        self.process: subprocess.Popen[bytes] | None = None

    @property
    def log(self) -> str:
        return self.log_path.read_text()

    @property
    def log_tail(self) -> str:
        return self.log[-LOG_TAIL_CHARACTERS:]

    @property
    def exit_code(self) -> int | None:
        """None until the process has ended."""
        return self.process.poll() if self.process else None

    def start(self) -> Self:
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self.options)
        return self

    def wait_until(self, condition: Callable[[], T], seconds: float = 90) -> T:
        """Like `wait_for`, but fails at once if the process ends."""

        def checked() -> T:
            value = condition()
            if not value and self.exit_code is not None:
                raise RuntimeError(f"{self.command[0]} exited with {self.exit_code}:\n{self.log_tail}")
            return value

        return wait_for(checked, seconds, lambda: self.log_tail)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_: object) -> None:
        self.kill()
