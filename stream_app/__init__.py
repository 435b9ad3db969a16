"""Online: the Faust worker, its state and the Kafka tools."""
