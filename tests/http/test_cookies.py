"""A cookie that a server sets goes back only with the calls of the caller that got it."""

import gc
from importlib import import_module

import httpx
import pytest

SPEC = """
tools:
  visit:
    parameters:
      properties:
        set: {type: string}
        then: {type: string}
        user: {type: string, valueFrom: user}
    http: {method: GET, path: /visit}
"""


@pytest.fixture(scope="module")
def package(build):
    return build({"api": SPEC})


def site(request):
    """Sets the cookies that it is asked to, and answers with those that it got."""
    query = request.url.params
    headers = [("set-cookie", text) for text in query.get("set", "").split("|") if text]
    if "then" in query:
        return 302, [*headers, ("location", query["then"])], b""
    return 200, headers, b""


@pytest.fixture
def visit(package):
    def visit(api, *calls, user="ann"):
        """The Cookie header of the run's last request."""
        calls = [package.Call("visit", arguments) for arguments in calls or [{}]]
        results = api.run(api.toolbox.given(user=user), calls)
        assert {result.status for result in results} == {"ok"}
        return api.requests[-1].headers.get("cookie")

    return visit


def test_a_cookie_lasts_as_long_as_its_caller(connect, visit):
    api = connect(site, cookies={"host": "1"})
    assert visit(api, {"set": "session=a"}, {}) == "host=1; session=a"
    assert visit(api) == "host=1"
    assert dict(api.client.cookies) == {"host": "1"}


def test_a_scope_keeps_it_and_other_values_do_not_get_it(connect, visit):
    api = connect(site, cache_scope="desk")
    visit(api, {"set": "session=a"})
    assert visit(api, {"set": "session=b"}, user="bob") is None
    assert (visit(api), visit(api, user="bob")) == ("session=a", "session=b")
    assert visit(api, {"set": "session=; Max-Age=0"}, {}) is None


def test_sharing_the_cache_shares_no_cookie(connect, visit):
    api = connect(site, cache_scope="everyone")
    visit(api, {"set": "session=a"})
    assert visit(api) is None


def test_a_redirect_carries_the_cookies_for_its_address(connect, visit):
    api = connect(site, headers={"Cookie": "host=1"})
    call = {"set": "session=a; Path=/|far=b; Path=/far", "then": "/home"}
    assert visit(api, call) == "host=1; session=a"
    assert visit(api) == "host=1"


def test_what_the_host_sets_later_is_sent(connect, visit):
    api = connect(site, cache_scope="desk")
    visit(api, {"set": "session=a"})
    api.client.cookies.set("host", "2")
    assert visit(api) == "host=2; session=a"


def test_the_memory_is_bounded(connect, visit, package, monkeypatch):
    http = import_module(f"{package.__name__}.integrations.http")
    exchange = import_module(f"{http.bind.__module__}.exchange")
    monkeypatch.setattr(exchange, "_MOST_CALLERS", 2)
    api = connect(site, cache_scope="desk")
    many = "|".join([f"big={'x' * 20_000}", *(f"c{n}=1" for n in range(80))])
    assert visit(api, {"set": many}, {}).count("=1") == 50
    for user in "bob", "cy":
        visit(api, {"set": "session=a"}, user=user)
    assert (visit(api), visit(api, user="bob")) == (None, "session=a")


def test_a_subclass_of_the_client_keeps_its_state(package):
    class Counting(httpx.Client):
        sent = 0

        def send(self, *given, **options):
            self.sent += 1
            return super().send(*given, **options)

        def __del__(self):
            self.close()

    transport = httpx.MockTransport(lambda request: httpx.Response(204))
    client = Counting(base_url="http://127.0.0.1", transport=transport)
    http = import_module(f"{package.__name__}.integrations.http")
    package.Toolbox(http.bind(package.api, client)).given(user="ann").run(
        [package.Call("visit")]
    )
    gc.collect()
    assert client.sent == 1 and not client.is_closed
