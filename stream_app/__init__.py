"""Online: the Kafka worker, the back-fill and the command line."""
