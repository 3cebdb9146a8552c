import ssl
from base64 import b64encode

import pytest
import trustme
from aiohttp import web

from tests.models.exchanges import all_text, exchange_of, run
from tests.servers.chat import chat_server, completion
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


def test_a_certificate_for_another_host_is_refused_with_that_cause(
    tmp_path, monkeypatch, private_tls
):
    monkeypatch.setenv("SSL_CERT_FILE", private_tls[1])
    with (
        chat_server(ssl_context=private_tls[0]) as server,
        pytest.raises(InputError, match="subjectAltName"),
    ):
        run(exchange_of(tmp_path, 1), server.url.replace("127.0.0.1", "localhost"))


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


def test_a_proxy_that_wants_a_login_stops_the_run_and_one_that_is_down_does_not(
    tmp_path, monkeypatch
):
    with tunnel_proxy(refusal=407) as (address, _):
        monkeypatch.setenv("HTTPS_PROXY", address)
        with pytest.raises(InputError, match="proxy refused the call with HTTP 407"):
            run(exchange_of(tmp_path / "a", 1), "https://127.0.0.1:1/v1")
    with tunnel_proxy(refusal=502) as (address, _):
        monkeypatch.setenv("HTTPS_PROXY", address)
        summary = run(exchange_of(tmp_path / "b", 1), "https://127.0.0.1:1/v1", max_attempts=1)
    assert (summary.failed, summary.lost_calls) == (1, 0)


def test_https_to_a_plain_server_is_a_mistake_of_setup(tmp_path):
    with chat_server() as server, pytest.raises(InputError, match=r"TLS failed.*http://"):
        run(exchange_of(tmp_path, 1), server.url.replace("http:", "https:"))


def test_a_call_lost_on_a_reused_connection_is_counted_and_never_resent_unseen(tmp_path):
    def hang_up_on_the_second(call):
        if call.number == 2:
            call.request.transport.close()
        return "fine"

    with chat_server(hang_up_on_the_second) as server:
        summary = run(exchange_of(tmp_path, 2), server.url, concurrency=1, max_attempts=1)
    assert (len(server.calls), summary.delivered, summary.lost_calls) == (2, 1, 1)


def test_connections_are_kept_and_a_compressed_answer_is_read(tmp_path):
    ports = set()

    def compressed(call):
        ports.add(call.request.transport.get_extra_info("peername")[1])
        answer = web.json_response(completion("squeezed"))
        answer.enable_compression(web.ContentCoding.gzip)
        return answer

    exchange = exchange_of(tmp_path, 60)
    with chat_server(compressed) as server:
        run(exchange, server.url, concurrency=4)
    assert {reply.text for reply in exchange.responses().values()} == {"squeezed"}
    assert len(ports) <= 4
