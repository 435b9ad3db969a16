"""Offline: builds, evaluates and reviews models."""
