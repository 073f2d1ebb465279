import functools
import os
import random
import re
import signal
import sys
import tempfile
from concurrent.futures import Future
from pathlib import Path
from types import SimpleNamespace

import pytest

from cass_bench.cluster import Cluster
from cass_bench.methods import Method
from cass_bench.runner import run
from cass_bench.worker import Plan
from cass_steering import Completion, ModelError
from cass_verify.verdict import CannotJudge


@pytest.fixture(scope="module")
def address():
    """A cluster of two cores on the loopback interface."""
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(prefix="ray") as home:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on Linux too, it means loopback only
        patch.setenv("RAY_TMPDIR", home)
        pytest.importorskip("ray")
        from ray.cluster_utils import Cluster as Machines

        # A head that finds no such file asks the clouds' metadata addresses which cloud it is in.
        patch.setenv("HOME", home)
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        machines = Machines()
        machines.add_node(num_cpus=2, num_gpus=0, node_ip_address="127.0.0.1", include_dashboard=False)
        try:
            yield machines.address
        finally:
            machines.shutdown()


def loader(designs, notes=None):
    """Local, so that it is pickled whole. With `notes`, the first worker to be given problem 4 dies."""

    class Model:
        context_length = 9999

        def __init__(self):
            if notes:
                (notes / f"loaded-{os.getpid()}").touch()

        def render(self, system, user):
            return user

        def count_tokens(self, text):
            return 1

        def submit(self, requests):
            n = int(re.search(r"plus (\d)", requests[0].prompt)[1])
            if notes and n == 4 and not (notes / "died").exists():
                (notes / "died").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            jobs = [SimpleNamespace(future=Future()) for _ in requests]
            for job, request in zip(jobs, requests, strict=True):
                chance = random.Random(request.sampling.seed)
                text = designs[chance.choice([0, n])]
                job.future.set_result(Completion(text, "eos", 1, chance.randrange(99), 0.0))
            return jobs

    return Model


def test_a_cluster_that_loses_a_worker_gives_the_report_of_one_process(
    address, tiny, settings, design, tmp_path, capsys
):
    designs, methods = [design(n) for n in range(7)], [Method("base", samples=5, seed=3)]
    alone = run(Plan(tiny, methods, settings, loader(designs)), tmp_path / "alone")
    workers = functools.partial(Cluster, address=address, count=2)
    spread = run(
        Plan(tiny, methods, settings, loader(designs, tmp_path)), tmp_path / "spread", workers=workers
    )
    assert "A Ray worker was lost" in capsys.readouterr().err
    assert len(list(tmp_path.glob("loaded-*"))) >= 2
    for report in (alone, spread):
        del report["folder"], report["methods"]["base"]["seconds"]
    assert spread == alone
    assert 0 < alone["methods"]["base"]["pass_at"]["1"] < 1


def test_a_workers_error_comes_back_as_it_was(address, tiny, settings, tmp_path):
    def load():
        raise ModelError("no such model; check its name")

    with pytest.raises(ModelError, match=r"^no such model; check its name$"):
        run(
            Plan(tiny, [Method("base")], settings, load),
            tmp_path,
            workers=functools.partial(Cluster, address=address),
        )


def test_no_cluster_is_started_and_a_missing_ray_is_named(tiny, settings, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(CannotJudge, match="joins a cluster and starts none"):
        Cluster(Plan(tiny, [], settings), "local")
    with pytest.raises(CannotJudge, match=r"install it with pip install ray"):
        Cluster(Plan(tiny, [], settings), "127.0.0.1:1")
