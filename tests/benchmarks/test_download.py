import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cass_bench import download
from cass_bench.download import fetch_archive, fetch_file
from cass_bench.verilogeval import VerilogEval, dataset
from cass_verify.verdict import CannotJudge


@pytest.fixture
def server(monkeypatch):
    """Answers every path with `server.body`, or with 404 where that is None."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            local.asked.append(self.path)
            if local.body is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(local.body) + local.missing))
            self.end_headers()
            return self.wfile.write(local.body)

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as local:
        local.asked, local.body, local.missing = [], None, 0
        local.url = f"http://127.0.0.1:{local.server_port}"
        threading.Thread(target=local.serve_forever, args=(0.01,), daemon=True).start()
        yield local
        local.shutdown()


def archive(folder, name):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as tar:
        tar.add(folder, name)
    return data.getvalue()


def test_verilogeval_is_fetched_once_at_a_pinned_revision(
    server, verilogeval_data, tiny, tmp_path, monkeypatch
):
    monkeypatch.setattr(dataset, "ARCHIVES", server.url)
    server.body = archive(verilogeval_data, "verilog-eval-abc")
    assert VerilogEval.fetch(None, tmp_path).digest == VerilogEval.fetch(None, tmp_path).digest == tiny.digest
    assert server.asked == ["/c498220d0a52248f8e3fdffe279075215bde2da6.tar.gz"]


def test_with_no_network_the_message_says_what_to_pass(server, tmp_path, monkeypatch):
    monkeypatch.setattr(dataset, "ARCHIVES", server.url)
    server.shutdown()
    server.server_close()
    with pytest.raises(CannotJudge, match=r"could not fetch .*refused.*; pass --data with a clone of github"):
        VerilogEval.fetch(None, tmp_path)


@pytest.mark.parametrize(
    ("body", "missing", "cause"),
    [(None, 0, "Not Found"), (b"half", 4, "closed early"), (b"x" * 99, 0, "larger than")],
)
def test_a_failed_download_leaves_nothing_and_can_be_retried(
    server, tmp_path, monkeypatch, body, missing, cause
):
    monkeypatch.setattr(download, "MAX_DOWNLOAD_BYTES", 50)
    server.body, server.missing = body, missing
    with pytest.raises(CannotJudge, match=f"{cause}.*; pass --data"):
        fetch_file(server.url, tmp_path / "set.jsonl", "pass --data")
    assert [path for path in tmp_path.iterdir() if path.suffix != ".lock"] == []
    server.body, server.missing = b"whole", 0
    assert fetch_file(server.url, tmp_path / "set.jsonl", "pass --data").read_text() == "whole"


def test_a_page_that_is_no_archive_and_an_archive_that_leaves_its_folder(server, verilogeval_data, tmp_path):
    for server.body in (b"<html>Sign in</html>", archive(verilogeval_data, "../../outside")):
        with pytest.raises(CannotJudge, match="could not fetch"):
            fetch_archive(server.url, tmp_path / "set", "pass --data")
        assert [path for path in tmp_path.iterdir() if path.suffix != ".lock"] == []
