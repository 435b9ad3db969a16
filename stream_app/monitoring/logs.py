"""Log lines: plain on a terminal, JSON elsewhere, and never with a secret or an incident's text."""

import logging
import sys
import traceback
from datetime import UTC, datetime

import orjson

REPEAT_SECONDS = 30


class Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), "message": record.getMessage()}
        if record.exc_info and record.exc_info[1]:
            # Not the exception's own message, which may quote the data that caused it.
            line["traceback"] = "".join(traceback.format_tb(record.exc_info[2])) + type(record.exc_info[1]).__name__
        return " ".join(line.values()) if sys.stderr.isatty() else orjson.dumps(line).decode()


class NoRepeats(logging.Filter):
    """The Kafka client reports an outage many times a second."""

    def __init__(self) -> None:
        super().__init__()
        self._logged_at: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith("aiokafka"):
            return True
        place = record.pathname, record.lineno
        if record.created - self._logged_at.get(place, 0) < REPEAT_SECONDS:
            return False
        self._logged_at[place] = record.created
        return True


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Lines())
    handler.addFilter(NoRepeats())
    logging.basicConfig(handlers=[handler], level=logging.CRITICAL + 1, force=True)
    logging.captureWarnings(True)
    for package in "stream_app", "risktag_ui":
        logging.getLogger(package).setLevel(logging.INFO)
    logging.getLogger("stream_app.worker.driver").disabled = True  # Faust logs here, and quotes what it processes.
    logging.getLogger("aiokafka").setLevel(logging.WARNING)
