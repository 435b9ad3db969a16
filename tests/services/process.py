"""A child process with a log file, that is ended by its id."""

import shutil
import socket
import subprocess
import time
from pathlib import Path

CACHE = Path(__file__).parents[2] / ".cache"


class MissingProgramError(Exception):
    """The message says how to get it."""


def require(program, package):
    if not shutil.which(program):
        raise MissingProgramError(f"{program} is missing. On Debian or Ubuntu: sudo apt-get install {package}")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, seconds=90, describe=lambda: ""):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s. {describe()}")
        time.sleep(0.1)
    return value


class Process:
    def __init__(self, command, log, **options):
        self.command, self.log_path, self.options = [str(part) for part in command], Path(log), options
        self.process = None

    @property
    def log(self):
        return self.log_path.read_text()

    def start(self):
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self.options)
        return self

    def wait_until(self, condition, seconds=90):
        def checked():
            value = condition()
            if not value and self.process.poll() is not None:
                raise RuntimeError(f"It exited with {self.process.returncode}:\n{self.log[-3000:]}")
            return value

        return wait_for(checked, seconds, lambda: self.log[-3000:])

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()
