"""Refits in idle time."""

import sys
import threading
from collections.abc import Callable

from cass_agent.profiles import Decision
from cass_agent.refresh.refit import Refit
from cass_steering import ModelError
from cass_verify.verdict import CannotJudge
from cassrtl import places
from cassrtl.config import Config
from cassrtl.models import load_engine

__all__ = ["refit_for", "watch"]

_POLL_SECONDS = 10
_AFTER_AN_ERROR = 3600


class _Ended(Exception):
    pass


def refit_for(config: Config, progress: Callable[[str, int, int], None]) -> Refit:
    return Refit(config.model, lambda: load_engine(config), places.store(), config.settings(), progress)


def watch(
    config: Config,
    stop: threading.Event,
    decided: Callable[[Decision], None],
    progress: Callable[[str, int, int], None] = lambda stage, done, total: None,
) -> None:
    """Refit whenever one is due, until `stop`. Between its steps a refit waits while any run is at work."""

    def give_way(stage: str, done: int, total: int) -> None:
        while refit.store.is_busy() and not stop.wait(1):
            pass
        if stop.is_set():
            raise _Ended
        progress(stage, done, total)

    refit, pause = refit_for(config, give_way), 0
    while not stop.wait(pause):
        pause = _POLL_SECONDS
        try:
            if not refit.store.is_busy() and refit.is_due():
                decided(refit.run())
        except _Ended:
            return
        except (CannotJudge, ModelError) as error:
            print(f"The refit failed, and will be tried again in an hour: {error}", file=sys.stderr)
            pause = _AFTER_AN_ERROR
