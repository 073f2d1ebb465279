"""Waiting for the workflow from ordinary code."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any

from cass_verify.sandbox import Stopped, stop_all

__all__ = ["wait"]


def wait(work: Coroutine[Any, Any, object], stop: threading.Event | None = None) -> bool:
    """Run `work` to its end, or until Ctrl-C or `stop`, which give False.

    It gets a thread and an event loop of its own, since a notebook's thread has one running already.
    """
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    ended = threading.Event()
    task.add_done_callback(lambda _: ended.set())
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        while not ended.wait(0.1):
            if stop and stop.is_set():
                loop.call_soon_threadsafe(task.cancel)
                return False
        task.result()
    except (KeyboardInterrupt, Stopped):
        loop.call_soon_threadsafe(task.cancel)
        stop_all()
        return False
    finally:
        ended.wait(timeout=10)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
    return True
