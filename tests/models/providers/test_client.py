import ssl
from base64 import b64encode

import pytest
import trustme

from tests.models.exchanges import all_text, exchange_of, run
from tests.servers.chat import chat_server
from tests.servers.proxy import tunnel_proxy
from witnesslab.records.errors import InputError


@pytest.fixture(scope="module")
def private_tls(tmp_path_factory):
    """A server context for 127.0.0.1, and the file of the authority that signed it."""
    authority, bundle = trustme.CA(), tmp_path_factory.mktemp("ca") / "ca.pem"
    authority.cert_pem.write_to_path(bundle)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context, str(bundle)


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
def test_a_private_authority_is_trusted_once_named(tmp_path, monkeypatch, private_tls, variable):
    exchange = exchange_of(tmp_path, 1)
    with chat_server(ssl_context=private_tls[0]) as server:
        with pytest.raises(InputError, match=r"TLS failed.*SSL_CERT_FILE"):
            run(exchange, server.url)
        monkeypatch.setenv(variable, private_tls[1])
        assert run(exchange, server.url).complete


def test_https_goes_through_the_proxy_with_its_login(tmp_path, monkeypatch, private_tls):
    with chat_server(ssl_context=private_tls[0]) as server, tunnel_proxy() as (address, heads):
        monkeypatch.setenv("SSL_CERT_FILE", private_tls[1])
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:proxy-password@{address}")
        monkeypatch.setenv("OPENAI_API_KEY", "sk-planted-123")
        assert run(exchange_of(tmp_path, 1), server.url).complete
    assert b64encode(b"me:proxy-password").decode() in heads[0]
    assert "sk-planted-123" not in heads[0]
    assert "proxy-password" not in all_text(tmp_path)


def test_a_pasted_address_with_a_login_works(tmp_path):
    with chat_server() as server:
        run(
            exchange_of(tmp_path, 1),
            server.url.replace("://", "://me:p%40ř@") + "/chat/completions",
        )
    sent = server.calls[0].request
    assert sent.path == "/v1/chat/completions"
    assert sent.headers["Authorization"] == f"Basic {b64encode('me:p@ř'.encode()).decode()}"


@pytest.mark.parametrize(("no_proxy", "calls"), [("", (1, 0)), ("127.0.0.1", (0, 1))])
def test_http_goes_through_the_proxy_unless_exempt(tmp_path, monkeypatch, no_proxy, calls):
    with chat_server() as proxy, chat_server() as server:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("NO_PROXY", no_proxy)
        run(exchange_of(tmp_path, 1), server.url)
    assert (len(proxy.calls), len(server.calls)) == calls
