"""The `cassrtl` command."""

import os
import signal
import sys
from typing import Annotated

import typer

from cass_steering import ModelError
from cass_verify.verdict import CannotJudge
from cassrtl.commands import bench, calibrate, doctor, generate, profile, refit, runs, serve, verify
from cassrtl.options import INTERRUPTED, fail

__all__ = ["app", "main"]

app = typer.Typer(
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(generate.generate)
app.command()(verify.verify)
app.add_typer(bench.app, name="bench")
app.command()(calibrate.calibrate)
app.command()(calibrate.analyze)
app.command()(refit.refit)
app.add_typer(profile.app, name="profile")
app.add_typer(runs.app, name="runs")
app.command()(serve.serve)
app.command()(serve.mcp)
app.command()(doctor.doctor)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Spec in, RTL and an honest verdict out, from a model on your own machine."""
    if version:
        import importlib.metadata

        print("cassrtl", importlib.metadata.version("cassrtl"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def _interrupt(*_: object) -> None:
    from cass_verify.sandbox import stop_all

    stop_all()
    raise KeyboardInterrupt


def main() -> None:
    as_json = "--json" in sys.argv[1:]
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    try:
        # Not `app()`, which would turn Ctrl-C and bad usage into output of its own.
        command = typer.main.get_command(app)
        if "_CASSRTL_COMPLETE" in os.environ:
            command.main(prog_name="cassrtl")
        with command.make_context("cassrtl", sys.argv[1:]) as context:
            command.invoke(context)
    except typer.Exit as end:
        sys.exit(end.exit_code)
    except (CannotJudge, ModelError) as error:
        fail(str(error), as_json)
    except typer.TyperException as error:
        fail(f"{error.format_message().rstrip('.')}; see --help", as_json)
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        fail("interrupted", as_json, INTERRUPTED)
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)  # nobody is reading, and a normal exit would try to write again
    except MemoryError:
        fail("the machine ran out of memory; close other programs, or lower --memory-gb", as_json)
    except Exception as error:
        # Python would exit with 1, which here means that the design failed.
        if os.environ.get("CASSRTL_DEBUG"):
            raise
        fail(f"cassrtl itself failed with {error!r}; set CASSRTL_DEBUG=1 to see where", as_json)
