"""What the tests and benchmarks run against, on loopback. Plain Kafka and Redis are in deploy/local."""
