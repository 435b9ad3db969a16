"""`make services`: Kafka and Redis on their usual ports, until interrupted."""

import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from deploy.local.process import MissingProgramError, is_listening
from deploy.local.servers import Kafka, Redis

KAFKA_PORT = 9092
REDIS_PORT = 6379


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if taken := [port for port in (KAFKA_PORT, REDIS_PORT) if is_listening(port)]:
        sys.exit(f"Port {taken[0]} is in use. Stop what listens there, or use that server.")
    with (
        suppress(KeyboardInterrupt),
        TemporaryDirectory() as folder,
        Redis(Path(folder), REDIS_PORT) as redis,
        Kafka(Path(folder), KAFKA_PORT) as kafka,
    ):
        print(f"Kafka is on {kafka.address} and Redis on {redis.url}. Ctrl-C stops both and deletes their data.")
        while not (ended := [server for server in (kafka, redis) if server.exit_code is not None]):
            time.sleep(1)
        sys.exit(ended[0].log_tail)


try:
    main()
except MissingProgramError as error:
    sys.exit(str(error))
