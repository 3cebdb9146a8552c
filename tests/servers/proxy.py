"""A forward proxy that tunnels CONNECT requests, and only to 127.0.0.1."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class _Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        head = b"".join(iter(self.rfile.readline, b"\r\n")).decode()
        self.server.heads.append(head)
        if self.server.refusal:
            return self.wfile.write(b"HTTP/1.1 %d No\r\n\r\n" % self.server.refusal)
        host, port = head.split()[1].split(":")
        assert host == "127.0.0.1"
        with socket.create_connection((host, int(port))) as target:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            threading.Thread(target=_pipe, args=(target, self.connection), daemon=True).start()
            return _pipe(self.connection, target)


def _pipe(source, sink):
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)


@contextmanager
def tunnel_proxy(refusal=None):
    """Yields the proxy's HOST:PORT, and the list of request heads that it has seen."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Tunnel) as server:
        server.heads, server.daemon_threads, server.refusal = [], True, refusal
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}", server.heads
        finally:
            server.shutdown()
