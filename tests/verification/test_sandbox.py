import socket
import sys
import time

import psutil
import pytest

from cass_verify import sandbox
from cass_verify.sandbox import Limits

contained = pytest.mark.skipif(not sandbox.bubblewrap(), reason="bubblewrap does not work here")


@pytest.fixture(params=["bubblewrap", "bare"])
def run(request, tmp_path, monkeypatch):
    if request.param == "bare":
        monkeypatch.setattr(sandbox, "bubblewrap", lambda: None)
    return lambda script, **limits: sandbox.run(["sh", "-c", script], tmp_path, Limits(**limits))


def test_output_and_status_come_back(run):
    outcome = run("echo out; echo err >&2; exit 3")
    assert (outcome.output, outcome.code, outcome.exceeded) == ("out\nerr\n", 3, None)


@pytest.mark.parametrize(
    ("script", "limits", "exceeded"),
    [
        ("sleep 60", {"seconds": 0.2}, "time"),
        ("while :; do :; done", {"cpu_seconds": 1}, "time"),
        ("yes", {"output_bytes": 1 << 16}, "output"),
        ("exec yes > file", {"file_bytes": 1 << 16}, "output"),
    ],
)
def test_limits(run, script, limits, exceeded):
    assert run(script, **limits).exceeded == exceeded


def test_memory_is_limited(run):
    assert "MemoryError" in run(f"'{sys.executable}' -c 'bytearray(1 << 30)'", memory_bytes=1 << 28).output


def test_children_end_with_the_tool(run):
    assert run("sleep 61.234 & echo started").output == "started\n"
    for _ in range(100):
        if not any("61.234" in (p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"])):
            return
        time.sleep(0.05)
    pytest.fail("a child outlived its tool")


def test_the_environment_is_not_passed_on(run, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "secret")
    assert "secret" not in run("env").output


@contained
def test_only_the_scratch_folder_can_be_written(tmp_path):
    (tmp_path / "scratch").mkdir()
    sandbox.run(["sh", "-c", "touch inside ../outside"], tmp_path / "scratch", Limits())
    assert [path.name for path in tmp_path.rglob("*side")] == ["inside"]


@contained
def test_there_is_no_network(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"import socket; socket.create_connection({server.getsockname()})"
        assert "ConnectionRefused" in sandbox.run([sys.executable, "-c", script], tmp_path, Limits()).output
