"""Who may use the site: the Host check, cross-site writes and sign-in."""

import hmac
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from getpass import getuser
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from risktag.errors import InputError

TOKEN_VARIABLE = "RISKTAG_WEB_TOKEN"  # No flag: any user of a machine can read a command line.
MIN_TOKEN_LENGTH = 16
LOOPBACK = ("127.0.0.0/8", "::1")
SIGN_IN_FLAGS = "--user-header NAME and --trusted-proxy ADDRESS"

_HOST = re.compile(r"(?:\[(?P<ipv6>[\da-f:.]+)\]|(?P<name>[\w.-]+))(?::\d+)?")


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"  # The address that the server binds.
    allowed_hosts: Sequence[str] = ()
    user_header: str | None = None
    trusted_proxies: Sequence[str] = ()
    token: str | None = field(default=None, repr=False)

    def require_safe(self, shows_incidents: bool) -> None:
        """Refuses to start where other machines could get in unnamed."""
        if self.token is not None and len(self.token) < MIN_TOKEN_LENGTH:
            advice = "Make one with `openssl rand -hex 24`."
            raise InputError(f"{TOKEN_VARIABLE} must have at least {MIN_TOKEN_LENGTH} characters. {advice}")
        if self.trusted_proxies and not self.user_header:
            raise InputError("--trusted-proxy needs --user-header, the header in which the proxy names the person.")
        if self.user_header and not self._proxies:
            raise InputError("--user-header needs --trusted-proxy ADDRESS, or anyone could send that header.")
        if not (self.is_local or self.user_header or (self.token and not shows_incidents)):
            raise InputError(
                f"--host {self.host} can be reached from other machines, so it needs sign-in. For the pages, put a"
                f" sign-in proxy in front and give {SIGN_IN_FLAGS}. For the API, set {TOKEN_VARIABLE}."
            )

    @cached_property
    def is_local(self) -> bool:
        address = _address(self.host)
        return address.is_loopback if address else self.host == "localhost"

    def check_host(self, headers: Headers) -> None:
        """Stops DNS rebinding, in which another site points its own name at this server."""
        found = _HOST.fullmatch(headers.get("host", "").lower())
        name = (found["ipv6"] or found["name"]) if found else ""
        if address := _address(name):
            is_own = address.is_loopback or not self.is_local
        else:
            is_own = name in ("localhost", self.host.lower())
        if not is_own and name not in map(str.lower, self.allowed_hosts):
            raise HTTPException(400, "The Host header does not name this server. Add the name with --allow-host.")

    def check_same_site(self, headers: Headers) -> None:
        """Browsers say where a write comes from. Other programs send neither header."""
        if site := headers.get("sec-fetch-site"):
            is_same = site in ("same-origin", "none")
        else:
            is_same = "origin" not in headers or headers["origin"].partition("://")[2] == headers["host"]
        if not is_same:
            raise HTTPException(403, "The request came from a page on another site, so it was refused.")

    def person(self, headers: Headers, peer: str) -> str:
        """The name that the sign-in proxy gives, or on loopback without a proxy, the login name."""
        if name := self._name_from_proxy(headers, peer):
            return name
        if self.user_header:
            raise HTTPException(401, "You are not signed in. Open this site through its sign-in proxy.")
        if not self.is_local:
            raise HTTPException(401, f"Only the API is open here. The pages need {SIGN_IN_FLAGS}.")
        return self._login_name

    def check_api_caller(self, headers: Headers, peer: str) -> None:
        if self.token:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            if scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode(), self.token.encode()):
                return
        if (self.token or self.user_header) and not self._name_from_proxy(headers, peer):
            problem = (
                f'Send the header "Authorization: Bearer TOKEN", with the token in the server\'s {TOKEN_VARIABLE}.'
            )
            raise HTTPException(401, problem, {"WWW-Authenticate": "Bearer"})

    def _name_from_proxy(self, headers: Headers, peer: str) -> str | None:
        if not self.user_header or not (address := _address(peer)):
            return None
        names = headers.getlist(self.user_header)
        # With two, the proxy has added its header to one that the client sent.
        if len(names) != 1 or not any(address in network for network in self._proxies):
            return None
        return names[0].encode("latin-1").decode(errors="replace").strip()  # Proxies send names as UTF-8.

    @cached_property
    def _proxies(self) -> list[IPv4Network | IPv6Network]:
        given = self.trusted_proxies or (LOOPBACK if self.is_local else ())
        try:
            networks = [ip_network(proxy, strict=False) for proxy in given]
        except ValueError as error:
            raise InputError(f"--trusted-proxy takes an address or a network such as 10.0.4.0/24: {error}.") from None
        if any(network.prefixlen == 0 for network in networks):
            raise InputError("--trusted-proxy would trust every address. Give that of the sign-in proxy.")
        return networks

    @cached_property
    def _login_name(self) -> str:
        try:
            return getuser()
        except (KeyError, OSError):  # A container's user may have no name.
            return "local user"


@lru_cache(maxsize=256)  # Parsing is slow, and every request asks.
def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
