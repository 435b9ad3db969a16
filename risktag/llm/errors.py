"""The two ways in which asking fails. No message quotes an incident or the key, so each is safe to log."""

from risktag.errors import RisktagError


class EndpointError(RisktagError):
    """The server is down, overloaded or wrongly set up. Other requests would fail too, so ask again later."""


class NoAnswerError(RisktagError):
    """This request got nothing that can be used, such as a refusal or a cut answer. Go on to the next."""
