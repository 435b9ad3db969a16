"""Apache Kafka and Redis on loopback, for `make services`. The tests and benchmarks start them from here too."""
