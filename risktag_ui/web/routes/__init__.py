"""The API, the probes and the pages. Each module has one router."""
