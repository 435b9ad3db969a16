"""Talking to Kafka: settings, administration, reading, writing and replay."""
