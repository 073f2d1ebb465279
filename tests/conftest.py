import os
import signal
from concurrent.futures import Future
from pathlib import Path

import platformdirs
import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from cass_verify.design import Design, roots
from cass_verify.preprocess import File, preprocess
from cass_verify.settings import Settings
from cass_verify.source import combine
from cass_verify.toolchain import Toolchain

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

CACHE = Path(os.environ.get("CASSRTL_CACHE") or platformdirs.user_cache_dir("cassrtl"))


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and the tests that send it would wait for ever."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _private_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own runs or configuration."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("CASSRTL_HOME", str(home / "data"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))


@pytest.fixture(scope="session")
def settings():
    return Settings(Toolchain(CACHE))


@pytest.fixture(scope="session")
def make_design(settings):
    def make(text, top=None, trusted=True):
        sources = combine(preprocess([File(Path("design.sv"), text, trusted)], settings))
        return Design(sources, top or roots(sources)[0], trusted, {"design.sv": text})

    return make


class ScriptedJob:
    def __init__(self, completion):
        self.future = Future()
        self.future.set_result(completion)

    def cancel(self):
        pass


class Scripted:
    """A generator whose answer is a function of the prompt. A token is a word."""

    name = "scripted"
    context_length = 8192

    def __init__(self, answer):
        self.answer = answer
        self.requests = []

    def count_tokens(self, text):
        return len(text.split())

    def render(self, system, user, answer_start=""):
        return f"{system}\n\n{user}\n\n{answer_start}"

    def submit(self, requests, on_token=None):
        from cass_steering import Completion

        jobs = []
        charged = set()
        for request in requests:
            self.requests.append(request)
            text, finish = self.answer(request.prompt), "eos"
            for stop in request.sampling.stop:
                if stop in text:
                    text, finish = text.partition(stop)[0], "stop"
            tokens = min(self.count_tokens(text), request.sampling.max_tokens)
            prompt_tokens = 0 if request.prompt in charged else self.count_tokens(request.prompt)
            charged.add(request.prompt)
            if on_token:
                on_token(tokens)
            jobs.append(ScriptedJob(Completion(text, finish, prompt_tokens, tokens, -1.0)))
        return jobs


@pytest.fixture(scope="session")
def scripted():
    return Scripted
