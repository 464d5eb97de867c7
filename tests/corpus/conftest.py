import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from kbidir.config import DataConfig
from kbidir.corpus import read_pairs


@pytest.fixture(scope="session")
def read():
    """The (source, target) texts of some entries; English to German unless told otherwise."""

    def read(*entries, **settings):
        data = DataConfig(**{"source": "en", "target": "de", "train": "unused"} | settings)
        return [pair[:2] for pair in read_pairs([str(entry) for entry in entries], data)]

    return read


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A loopback server for `files`, with an empty cache. `withheld` bytes are never sent."""
    monkeypatch.setenv("KBIDIR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    site = SimpleNamespace(files={}, requests=[], withheld=0, cache=tmp_path / "cache")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.path)
            if (body := site.files.get(self.path)) is None:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) - site.withheld])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        site.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield site
        server.shutdown()


@pytest.fixture
def tarball():
    """The bytes of a .tgz. A member given as a TarInfo is added as it is."""

    def tarball(members, *special):
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
            for name, text in members.items():
                info = tarfile.TarInfo(name)
                info.size = len(text.encode())
                tar.addfile(info, io.BytesIO(text.encode()))
            for info in special:
                tar.addfile(info)
        return buffer.getvalue()

    return tarball
