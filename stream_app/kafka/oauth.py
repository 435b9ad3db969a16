"""Access tokens for SASL/OAUTHBEARER: from an OAuth 2 token endpoint, or from a file that another program renews."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from time import monotonic
from typing import TypeAlias

import aiokafka.abc
import httpx
import kafka.net.sasl.oauth
from pydantic import BaseModel, Field, ValidationError

from risktag.errors import InputError, RisktagError

TIMEOUT_SECONDS = 8
RENEW_AFTER = 0.5  # Of a token's lifetime, so that a new connection never starts with one that is about to expire.
LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")


class TokenResponse(BaseModel):
    access_token: str = Field(min_length=1)
    expires_in: float = 0  # In seconds. A token with no stated lifetime is used once.


class TokenEndpoint:
    """The client credentials grant (RFC 6749, section 4.4)."""

    def __init__(self, url: str, client_id: str, secret: str, scope: str | None) -> None:
        try:
            self._url = httpx.URL(url)
        except httpx.InvalidURL:
            raise InputError("--oauth-token-url is not a URL.") from None
        if self._url.scheme != "https" and self._url.host not in LOOPBACK_HOSTS:
            raise InputError("--oauth-token-url must start with https://, since the client's secret is sent to it.")
        self._credentials = client_id, secret
        self._form = {"grant_type": "client_credentials"} | ({"scope": scope} if scope else {})
        self._lock = Lock()
        self._token = ""
        self._renew_at = float("-inf")

    def token(self) -> str:
        with self._lock:
            if monotonic() >= self._renew_at:
                granted = self._request()
                self._token = granted.access_token
                self._renew_at = monotonic() + RENEW_AFTER * granted.expires_in
            return self._token

    def _request(self) -> TokenResponse:
        endpoint = f"The token endpoint at {self._url.host}"
        try:
            response = httpx.post(self._url, data=self._form, auth=self._credentials, timeout=TIMEOUT_SECONDS)
        except httpx.HTTPError as error:
            raise RisktagError(f"{endpoint} did not answer ({error}). Check --oauth-token-url.") from None
        if not response.is_success:
            advice = "Check --oauth-token-url, --oauth-scope, --sasl-user and its password."
            raise RisktagError(f"{endpoint} gave no token (HTTP {response.status_code}). {advice}")
        try:
            return TokenResponse.model_validate_json(response.content)
        except ValidationError:
            raise RisktagError(f"{endpoint} answered with no access_token. Check --oauth-token-url.") from None


@dataclass(frozen=True)
class TokenFile:
    """Read again for each connection."""

    path: Path

    def token(self) -> str:
        try:
            token = self.path.read_text("ascii", errors="replace").strip()
        except OSError as error:
            raise InputError(f"Cannot read --oauth-token-file {self.path}: {error.strerror}.") from None
        if len(token.split()) != 1 or not token.isascii():
            raise InputError(f"{self.path} must hold one access token and nothing else.")
        return token


TokenSource: TypeAlias = TokenEndpoint | TokenFile


class KafkaPythonTokens(kafka.net.sasl.oauth.AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, source: TokenSource) -> None:
        self._source = source

    def token(self) -> str:
        return self._source.token()


class AiokafkaTokens(aiokafka.abc.AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, source: TokenSource) -> None:
        self._source = source

    async def token(self) -> str:
        return await asyncio.to_thread(self._source.token)
