"""The values of --output-format. Apart from the rest, so that `risktag --help` stays quick."""

from enum import StrEnum


class Format(StrEnum):
    NESTED = "nested"
    FLAT = "flat"
    CONNECT = "connect"  # Flat, with the schema that Kafka Connect's sinks need.
