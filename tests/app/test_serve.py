"""The server, over real sockets and in a real browser, with a scripted model."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

from cass_agent.profiles import Decision, Profiles
from cass_steering import ModelCard, Profile
from cassrtl import places
from cassrtl.config import Config
from cassrtl.web import jobs as queue
from cassrtl.web.api import make_app
from cassrtl.web.guard import MAX_BODY

COUNTER = Path(__file__).parents[2] / "examples" / "counter"
RIGHT = "\nalways @(posedge clk) count <= rst ? 0 : count + en;\nendmodule\n"
WRONG = RIGHT.replace("+ en", "+ 1")
TOKEN = "a-token-for-the-tests"
JOB = {
    "spec": (COUNTER / "spec.md").read_text(),
    "testbenches": [{"name": "tb.sv", "text": (COUNTER / "tb.sv").read_text()}],
}


def client_for(url, token=TOKEN):
    return httpx.Client(
        base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False
    )


@contextlib.contextmanager
def serving(generator, **options):
    jobs = queue.Jobs(
        Config("m", **{"candidates": 1, "rounds": 2, "edits": 0} | options), places.store(), generator
    )
    jobs.recover()
    server = uvicorn.Server(
        uvicorn.Config(make_app(jobs, TOKEN), log_level="error", timeout_graceful_shutdown=1)
    )
    with socket.create_server(("127.0.0.1", 0)) as listener, contextlib.closing(jobs):
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with client_for(f"http://127.0.0.1:{listener.getsockname()[1]}") as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def stalling(scripted):
    """It answers the first round wrongly, and the second never."""
    model = scripted(lambda _: WRONG)
    answer = model.submit
    stalled = SimpleNamespace(cancel=lambda: None)
    model.submit = lambda requests, on_token: (
        answer(requests, on_token)
        if requests[0].sampling.temperature == 0
        else [SimpleNamespace(future=Future(), **vars(stalled))]
    )
    return model


def submit(client, **changes):
    return client.post("/api/jobs", json=JOB | changes).raise_for_status().json()["id"]


def follow(client, job, until=lambda view: False):
    with client.stream("GET", f"/api/jobs/{job}/events") as events:
        for line in filter(None, events.iter_lines()):
            if until(view := json.loads(line.removeprefix("data: "))):
                break
    return view


def in_second_round(view):
    return [candidate["stage"] for candidate in view["candidates"]] == ["done", "writing"]


def test_submit_follow_and_fetch(scripted):
    with serving(scripted(lambda _: RIGHT)) as client:
        saved = "\ufeff" + JOB["testbenches"][0]["text"].replace("\n", "\r\n")
        view = follow(client, job := submit(client, testbenches=[{"name": "my tb.sv", "text": saved}]))
        assert (view["state"], view["top"], view["result"]["verdict"]) == ("done", "counter", "verified")
        assert view["files"] == ["counter.sv", "report.html", "result.json", "sim.log"]
        assert client.get(f"/api/jobs/{job}/files/counter.sv").text == view["result"]["code"]
        assert client.get(f"/api/jobs/{job}/files/lock").status_code == 404
        assert [run["id"] for run in client.get("/api/jobs").json()] == [job]
        assert client.post(f"/api/jobs/{job}/cancel").status_code == 409
        assert client.get("/api/jobs/nothing").status_code == 404
        assert "/api/jobs/{id}/cancel" in client.get("/openapi.json").json()["paths"]

        broken = follow(client, submit(client, testbenches=[{"name": "tb.sv", "text": "module tb; wire"}]))
        assert broken["result"]["reason"].startswith("the testbench does not compile: tb.sv:1")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"spec": ""}, "spec: "),
        ({"candidates": 0}, "--candidates is 0"),
        ({"python": "/bin/sh"}, "python: "),
        ({"reference": {"name": "../ref.sv", "text": ""}}, "reference.name: "),
        ({"reference": {"name": "TB.sv", "text": ""}}, "two files are named tb.sv"),
    ],
)
def test_a_bad_submission_is_refused_and_leaves_no_run(scripted, changes, cause):
    with serving(scripted(str)) as client:
        refused = client.post("/api/jobs", json=JOB | changes)
        assert (refused.status_code, client.get("/api/jobs").json()) == (422, [])
        assert cause in refused.json()["detail"]


def test_it_answers_only_its_user_on_its_own_page(scripted):
    with serving(scripted(str)) as client:
        nobody = {"Authorization": ""}
        for path in ("/", "/docs", "/openapi.json", "/api/jobs", "/?token=wrong", "/?token=é"):
            assert client.get(path, headers=nobody).status_code == 401
        assert client.get(f"/?token={TOKEN}", headers=nobody).status_code == 200
        assert client.post(f"/api/jobs?token={TOKEN}", json=JOB, headers=nobody).status_code == 401
        for name, value in [
            ("Host", "other.test"),
            ("Host", "localhost.other.test"),
            ("Origin", "null"),
            ("Origin", "http://127.0.0.1:1"),
        ]:
            assert client.get("/api/jobs", headers={name: value}).status_code == 403
        assert client.post("/api/jobs", content=bytes(MAX_BODY + 1)).status_code == 413


def test_a_full_queue_answers_429_and_a_cancelled_job_keeps_its_best(stalling, monkeypatch):
    monkeypatch.setattr(queue, "AT_ONCE", 1)
    monkeypatch.setattr(queue, "MAX_JOBS", 2)
    with serving(stalling) as client:
        running, waiting = submit(client), submit(client)
        follow(client, running, in_second_round)
        assert client.get(f"/api/jobs/{waiting}").json()["state"] == "queued"
        assert client.post("/api/jobs", json=JOB).status_code == 429
        assert client.post(f"/api/jobs/{waiting}/cancel").json()["result"]["verdict"] == "error"
        client.post(f"/api/jobs/{running}/cancel")
        result = follow(client, running)["result"]
        assert (result["verdict"], result["interrupted"]) == ("failed", True)
        submit(client)


def test_jobs_survive_a_restart(stalling, scripted, monkeypatch):
    monkeypatch.setattr(queue, "AT_ONCE", 1)
    with serving(stalling) as client:
        jobs = submit(client), submit(client)
        follow(client, jobs[0], in_second_round)
    with serving(scripted(lambda _: RIGHT)) as client:
        ends = [[c["verdict"] for c in follow(client, job)["candidates"]] for job in jobs]
    assert ends == [["failed", "verified"], ["verified"]]


def test_the_command_serves_a_real_model_on_loopback_and_ends_cleanly(model, own_cache):
    command = [sys.executable, "-m", "cassrtl", "serve", "--port", "0", "--model", model, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            started = json.loads("".join(iter(server.stdout.readline, "}\n")) + "}")
            assert started["url"].startswith("http://127.0.0.1:")
            with client_for(started["url"], started["token"]) as client:
                jobs = [submit(client, candidates=2, rounds=1) for _ in range(2)]
                assert [follow(client, job)["result"]["verdict"] for job in jobs] == ["failed", "failed"]
        finally:
            server.send_signal(signal.SIGTERM)
        assert (server.stdout.read(), server.wait()) == ("", 0)


def test_the_page_in_a_browser(scripted, tmp_path, own_cache):
    from playwright.sync_api import expect, sync_playwright

    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not browser:
        assert not os.environ.get("CASSRTL_TEST_BROWSER"), "Chromium is not on the PATH"
        pytest.skip("it needs Chromium on the PATH")
    profile = Profile.random(ModelCard("m", "0", 2, 2, 8))
    trial = {"tasks": 10, "solved": 9, "solved_by_rival": 1}
    decision = Decision("promoted", profile.id, "it won", evidence={"challengers": {profile.id: trial}})
    Profiles(places.home()).decide("m", decision, [(profile, 12, {})])
    (places.cache() / "bench/old-run").mkdir(parents=True)
    (places.cache() / "bench/old-run/report.html").write_text("<h1>Scores</h1>")
    markup, released = "<img src=x onerror=alert(1)>", threading.Event()
    answers = iter([f"\n// {markup}{WRONG}", RIGHT])
    model = scripted(lambda _: released.wait(60) and next(answers))
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    with serving(model, rounds=1) as client, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser, args=quiet).new_page()
        expect.set_options(timeout=30_000)
        faults, fetched = [], []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(f"{client.base_url}/?token={TOKEN}")
        page.get_by_label("Example").select_option("counter")
        page.get_by_role("button", name="Generate").click()
        expect(page.locator("#candidates")).to_contain_text("writing")
        released.set()
        expect(page.locator("#verdict")).to_have_text("counter: failed")
        expect(page.locator("#waveform svg")).to_contain_text("count")
        expect(page.locator("#code")).to_contain_text(markup)
        page.screenshot(path=tmp_path / "failed.png", full_page=True)

        page.get_by_role("button", name="Generate").click()
        expect(page.locator("#verdict")).to_have_text("counter: verified")
        with page.expect_download() as download:
            page.get_by_role("button", name="counter.sv").click()
        assert Path(download.value.path()).read_text().endswith(RIGHT)

        page.get_by_role("link", name="Runs").click()
        page.locator("#run-list a").last.click()
        expect(page.locator("#verdict")).to_have_text("counter: failed")
        page.get_by_role("link", name="Benchmarks").click()
        expect(page.frame_locator("#report").locator("h1")).to_have_text("Scores")
        page.get_by_role("link", name="Profile").click()
        expect(page.locator("#profiles")).to_contain_text("active")
        page.screenshot(path=tmp_path / "profile.png")
        page.get_by_role("button", name="Roll back").click()
        expect(page.locator("#profiles")).not_to_contain_text("active")
        page.get_by_role("link", name="API").click()
        expect(page.locator("body")).to_contain_text("POST /api/jobs")
        page.screenshot(path=tmp_path / "api.png", full_page=True)
    assert faults == []
    assert all(url.startswith(str(client.base_url)) for url in fetched)
