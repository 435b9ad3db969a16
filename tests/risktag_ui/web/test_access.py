import pytest
from typer.testing import CliRunner

from risktag import InputError
from risktag_ui.cli.app import app
from risktag_ui.web.access import Access

FLOOD = {"id": 1, "text": "A flood damaged the branch."}
TOKEN = "a-token-for-the-tests"
PROXY = "192.0.2.7"  # Only ever the name of an in-process client: nothing is sent to it.
SHARED = Access("0.0.0.0", ["risk.example"], "X-User", [PROXY], TOKEN)


def from_address(visitor, address):
    return type(visitor)(visitor.application, client=(address, 1))


def test_only_the_servers_own_names_are_taken_as_host(visit):
    visitor = visit(source=None)
    for host in "localhost:8000", "127.0.0.1", "[::1]:8000", "LOCALHOST":
        assert visitor.get("/", headers={"host": host}).status_code == 200
    for host in "other.example", "localhost.other.example", "127.0.0.1@other.example", PROXY, "":
        for path in "/", "/classify", "/metrics":
            assert visitor.get(path, headers={"host": host}).status_code == 400


def test_writes_from_other_sites_are_refused(visit, answers):
    visitor = visit()
    foreign = [{"origin": "http://other.example"}, {"origin": "null"}, {"origin": "http://127.0.0.1:81"}]
    for headers in [*foreign, {"sec-fetch-site": "cross-site"}, {"sec-fetch-site": "same-site"}]:
        visitor.headers.update(headers)
        assert visitor.answer("A1", "ET1").status_code == 403
        assert visitor.post("/classify", json=FLOOD).status_code == 403
        del visitor.headers[next(iter(headers))]
    assert not answers.exists()
    visitor.headers["origin"] = "http://127.0.0.1"
    assert visitor.answer("A1", "ET1").status_code == 200


@pytest.mark.parametrize(
    ("access", "cause"),
    [
        (Access("0.0.0.0"), "needs sign-in"),
        (Access(""), "needs sign-in"),
        (Access("::", token=TOKEN), "needs sign-in"),
        (Access("0.0.0.0", user_header="X-User"), "needs --trusted-proxy"),
        (Access("0.0.0.0", user_header="X-User", trusted_proxies=["0.0.0.0/0"]), "every address"),
        (Access(user_header="X-User", trusted_proxies=["proxy"]), "takes an address"),
        (Access(token="short"), "at least 16"),
    ],
)
def test_unsafe_settings_do_not_start(access, cause):
    with pytest.raises(InputError, match=cause):
        access.require_safe(shows_incidents=True)


def test_command_checks_sign_in_before_anything_else(monkeypatch):
    monkeypatch.delenv("RISKTAG_WEB_TOKEN", raising=False)
    with pytest.raises(InputError, match="needs sign-in"):
        CliRunner().invoke(app, ["web", "no-model", "--host", "0.0.0.0"], catch_exceptions=False)


def test_people_are_named_only_by_the_trusted_proxy(visit, answers):
    site = visit(access=SHARED)
    proxy, stranger = from_address(site, PROXY), from_address(site, "192.0.2.8")
    for path in "/", "/incidents", "/review", "/results.csv", "/answers.csv", "/openapi.json":
        assert stranger.get(path, headers={"x-user": "analyst"}).status_code == 401
        assert proxy.get(path).status_code == 401
        assert proxy.get(path, headers=[("x-user", "one"), ("x-user", "two")]).status_code == 401
    assert proxy.get("/", headers={"authorization": f"Bearer {TOKEN}"}).status_code == 401
    assert "register.csv" not in stranger.get("/").text
    assert stranger.get("/healthz", headers={"host": "any.example"}).status_code == 200

    proxy.headers.update({"x-user": "contrôleur".encode(), "host": "risk.example"})
    proxy.answer("A1", "ET1")
    assert ",contrôleur," in answers.read_text("utf-8")


def test_api_needs_the_token_once_there_is_one(visit):
    api = visit(source=None, access=Access("0.0.0.0", token=TOKEN))
    for header, status in (f"Bearer {TOKEN}", 200), (f"Bearer {TOKEN}x", 401), ("Bearer é", 401), ("", 401):
        assert api.post("/classify", json=FLOOD, headers={"authorization": header.encode()}).status_code == status
    assert api.get("/").status_code == 401
