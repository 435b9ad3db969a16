"""Metrics, probes, drift and logs."""
