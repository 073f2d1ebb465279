"""Workers on a Ray cluster, each with an engine of its own."""

import asyncio
import logging
import os
import sys
from collections import Counter
from typing import Any

from cass_bench.benchmark import Caveat
from cass_bench.journal import Entry
from cass_bench.worker import Plan, Worker
from cass_verify.verdict import CannotJudge

__all__ = ["Cluster"]

_REPLACEMENTS_EACH = 3
_START_SECONDS = 3600.0


class _Actor(Worker):
    async def prepare(self) -> None:
        self._benchmark.prepare(self._settings)


class Cluster:
    """By default it has a worker for each GPU or, with none, for each machine.

    A worker that dies is replaced, and its problems go to the others.
    """

    def __init__(self, plan: Plan, address: str, count: int | None = None) -> None:
        self._ray = ray = _connect(address)
        resources = ray.cluster_resources()
        gpus = int(resources.get("GPU", 0))
        cores = [int(n["Resources"]["CPU"]) for n in ray.nodes() if n["Alive"] and n["Resources"].get("CPU")]
        self.count = count or gpus or len(cores)
        if not 0 < self.count <= (gpus or sum(cores)):
            ray.shutdown()
            raise CannotJudge(f"the cluster has room for {gpus or sum(cores)} workers; lower --workers")
        each = max(n for n in range(1, max(cores, default=1) + 1) if gpus or _fit(cores, n) >= self.count)
        needs = {"num_gpus": 1} if gpus else {"num_cpus": each}
        self._actor = ray.remote(_Actor).options(scheduling_strategy="SPREAD", **needs)
        self._plan = ray.put(plan)
        self._with_model = False
        self._busy: Counter[Any] = Counter()  # calls in flight, for each live actor
        self._starting: set[asyncio.Task[None]] = set()
        self._starts_left = self.count * (1 + _REPLACEMENTS_EACH)

    async def load(self) -> None:
        self._with_model = True
        await self._least_busy()

    async def caveat(self, problem: str) -> Caveat | None:
        caveat: Caveat | None = await self._call("caveat", problem)
        return caveat

    async def attempt(self, method: str, problem: str) -> Entry:
        entry: Entry = await self._call("attempt", method, problem)
        return entry

    def close(self) -> None:
        self._ray.shutdown()

    async def _call(self, name: str, *arguments: str) -> Any:
        while True:
            actor = await self._least_busy()
            self._busy[actor] += 1
            try:
                return await self._result(getattr(actor, name).remote(*arguments))
            except (self._ray.exceptions.RayActorError, self._ray.exceptions.OutOfMemoryError):
                if self._busy.pop(actor, None) is not None:
                    print("A Ray worker was lost; its problems go to the others", file=sys.stderr)
                    self._ray.kill(actor)
            finally:
                if actor in self._busy:
                    self._busy[actor] -= 1

    async def _least_busy(self) -> Any:
        while True:
            for task in [task for task in self._starting if task.done()]:
                self._starting.discard(task)
                task.result()
            while self._starts_left and len(self._busy) + len(self._starting) < self.count:
                self._starts_left -= 1
                self._starting.add(asyncio.create_task(self._start()))
            if self._busy:
                return min(self._busy, key=self._busy.__getitem__)
            if not self._starting or not any(
                (await asyncio.wait(self._starting, timeout=_START_SECONDS, return_when="FIRST_COMPLETED"))[0]
            ):
                raise CannotJudge("no Ray worker is left; see Ray's logs, then run this again to resume")

    async def _start(self) -> None:
        actor = self._actor.remote(self._plan)
        try:
            await self._result(actor.prepare.remote())
            if self._with_model:
                await self._result(actor.load.remote())
        except self._ray.exceptions.RayActorError:
            return
        self._busy[actor] = 0

    async def _result(self, reference: Any) -> Any:
        try:
            return await reference
        except self._ray.exceptions.RayTaskError as error:
            raise error.cause from None


def _fit(cores: list[int], each: int) -> int:
    return sum(machine // each for machine in cores)


def _connect(address: str) -> Any:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Ray would start a cluster, which opens ports and probes for a cloud even with its statistics off.
    if address in ("", "local"):
        raise CannotJudge(
            "--ray joins a cluster and starts none; run `ray start --head`, then give its address"
        )
    try:
        import ray
    except ImportError:
        raise CannotJudge("--ray needs Ray; install it with pip install ray") from None
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        cause = str(error).partition("\n")[0][:160]
        raise CannotJudge(f"could not join Ray at {address} ({cause}); check --ray") from None
    return ray
