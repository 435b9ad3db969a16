"""Offline: builds, evaluates and reviews models."""

import os

# Here, because onnxruntime and the Hugging Face client read these as they load. Nothing may leave the machine unasked.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
