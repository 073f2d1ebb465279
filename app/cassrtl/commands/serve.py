"""`cassrtl serve` and `cassrtl mcp`."""

import contextlib
import os
import secrets
import socket
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated
from urllib.parse import quote

import typer

from cass_verify.verdict import CannotJudge
from cassrtl import places
from cassrtl.commands.refit import told
from cassrtl.config import Config, is_remote
from cassrtl.models import load_generator, load_profile
from cassrtl.options import MODEL, RUN, SIMULATION, Json, configured, print_json

__all__ = ["mcp", "serve"]

_SHORTEST_TOKEN = 16


def _refuse_a_second_model(config: Config) -> None:
    if config.escalate and not is_remote(config.escalate) and not is_remote(config.model):
        raise CannotJudge("jobs share one local model here; give --escalate a server's model, openai:NAME")


@configured(MODEL, RUN, SIMULATION)
def serve(
    config: Config,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any that is free.")
    ] = 8765,
    no_refit: Annotated[bool, typer.Option("--no-refit", help="Do not refit in idle time.")] = False,
    as_json: Json = False,
) -> None:
    """Keep the model warm behind a web page and an HTTP API, on this machine only."""
    import uvicorn

    from cass_agent.store import Store
    from cassrtl.refreshing import watch
    from cassrtl.web.api import make_app
    from cassrtl.web.jobs import Jobs

    _refuse_a_second_model(config)
    token = os.environ.get("CASSRTL_TOKEN") or secrets.token_urlsafe(24)
    if len(token) < _SHORTEST_TOKEN:
        raise CannotJudge(
            f"CASSRTL_TOKEN is too easy to guess; give it {_SHORTEST_TOKEN} characters, or unset it"
        )
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise CannotJudge(
            f"cannot listen on port {port}: {os.strerror(error.errno or 0)}; name another with --port"
        ) from None
    with listener, contextlib.ExitStack() as stack:
        config.budget()
        config.settings().toolchain.iverilog()
        load_generator(config)
        load_profile(config)
        store = places.store()
        if config.no_record:
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix="cassrtl-")))
            store = Store(scratch, scratch / "cache")
        jobs = stack.enter_context(contextlib.closing(Jobs(config, store)))
        jobs.recover()
        if not (no_refit or config.no_record or config.no_steer or config.profile or is_remote(config.model)):
            stop = threading.Event()
            refits = threading.Thread(
                target=watch, args=(config, stop, lambda d: print(told(d), file=sys.stderr))
            )
            refits.start()
            stack.callback(refits.join)
            stack.callback(stop.set)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        page = f"{address}/?token={quote(token)}"
        if as_json:
            print_json({"url": address, "token": token, "page": page})
        else:
            print(f"Open {page}\nCtrl-C stops the server. Unfinished jobs go on at its next start.")
        sys.stdout.flush()
        options = uvicorn.Config(make_app(jobs, token), log_level="critical", timeout_graceful_shutdown=1)
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(options).run([listener])


@configured(MODEL, RUN, SIMULATION)
def mcp(config: Config, as_json: Json = False) -> None:
    """Give an editor's agent `generate` and `verify`, by the Model Context Protocol on stdin and stdout."""
    from cassrtl.editor import make_server

    _refuse_a_second_model(config)
    make_server(config).run()
