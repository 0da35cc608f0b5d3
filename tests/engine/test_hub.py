import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from engine.errors import LearnscopeError
from engine.hub import MODELS, HubModel

FILES = {"config.json": b"{}", "model.safetensors": bytes(25_000_000)}
TOY = HubModel("Toy", "someone/toy", tuple(FILES), 25)


class SmallHub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.rsplit("/", 1)[-1]
        body = FILES.get(name, b"")
        self.send_response(200 if body else 404)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", f'"{len(body):040x}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub_at(tmp_path, monkeypatch):
    def point(port):
        address = f"http://127.0.0.1:{port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )

    return point


@pytest.fixture
def small_hub(hub_at):
    with ThreadingHTTPServer(("127.0.0.1", 0), SmallHub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        hub_at(server.server_port)
        yield
        server.shutdown()


def test_a_download_reports_its_bytes_and_is_then_present(small_hub):
    assert not TOY.present()
    seen = []
    TOY.fetch(lambda share, message: seen.append((share, message)))
    shares = [share for share, _ in seen]
    assert shares == sorted(shares) and any(0.1 < share < 0.9 for share in shares)
    assert seen[-1] == (1.0, "Downloading Toy: 25 of 25 MB")
    assert {path.name: path.read_bytes() for path in TOY.folder().iterdir()} == FILES
    (TOY.folder() / "config.json").unlink()
    assert not TOY.present()


def test_a_refusal_is_not_blamed_on_the_network(small_hub):
    with pytest.raises(LearnscopeError, match="answered with error 404"):
        replace(TOY, files=("other.json",)).fetch(lambda *_: None)


def test_with_no_network_the_error_says_so_and_what_to_do(hub_at):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub_at(closed.getsockname()[1])
        with pytest.raises(LearnscopeError, match=r"no network connection.*hf download someone/toy"):
            TOY.fetch(lambda *_: None)
    with pytest.raises(LearnscopeError, match="has not been downloaded"):
        TOY.folder()


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.title)
def test_the_stated_size_is_the_real_one(model):
    model.fetch(lambda *_: None)
    assert round(sum((model.folder() / name).stat().st_size for name in model.files) / 1e6) == model.megabytes
