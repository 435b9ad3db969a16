"""Errors that a user can mend. Commands print them as one line, with no traceback."""


class RisktagError(Exception):
    """The message says where, what, and what to do."""


class InputError(RisktagError):
    """A file, text or setting cannot be used."""


class ModelError(RisktagError):
    """A model is missing, damaged, or in a newer format."""
