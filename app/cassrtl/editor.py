"""`generate` and `verify` as tools of the Model Context Protocol."""

import asyncio
import importlib.metadata
import itertools
import threading
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from pydantic import Field

import cassrtl
from cass_agent import Attempt, Generator
from cass_agent.workshop import Observer
from cassrtl.config import Config

__all__ = ["make_server"]

_INSTRUCTIONS = (
    "Both tools give a verdict. verified: the design passed every oracle, and one was shown able to fail. "
    "failed: the design is at fault. unverified: it compiles, but no oracle vouches for it, so do not "
    "call it correct. error: the job could not be judged, and `reason` says what to fix. Give absolute paths."
)
_BEAT_SECONDS = 5  # A client may give up on a call that is silent for long.

_Testbenches = Annotated[list[str] | None, Field(description="Paths of Verilog or cocotb testbenches.")]
_Reference = Annotated[str | None, Field(description="The path of a design that it must match.")]
_Top = Annotated[str | None, Field(description="The top module's name.")]
_Output = Annotated[str | None, Field(description="A folder for the design, the log and the waveform.")]


class _Reporter(Observer):
    def __init__(self, context: Context) -> None:
        self._context, self._loop, self._steps = context, asyncio.get_running_loop(), itertools.count(1)
        self._tokens = 0

    def decoded(self, tokens: int) -> None:
        self._tokens += tokens

    def judged(self, attempt: Attempt) -> None:
        if attempt.verdict:
            message = f"{attempt.kind} {attempt.number}: {attempt.verdict}: {attempt.reason}"
            asyncio.run_coroutine_threadsafe(self.say(message), self._loop)

    async def say(self, message: str) -> None:
        await self._context.report_progress(next(self._steps), None, message)

    async def until(self, work: "asyncio.Task[Any]", doing: str) -> None:
        while not work.done():
            await self.say(f"{doing}: {self._tokens:,} tokens written" if self._tokens else doing)
            await asyncio.wait([work], timeout=_BEAT_SECONDS)


def make_server(config: Config, generator: Generator | None = None) -> MCPServer:
    server = MCPServer("cassrtl", instructions=_INSTRUCTIONS, version=importlib.metadata.version("cassrtl"))

    @server.tool()
    async def generate(
        context: Context,
        spec: Annotated[str, Field(description="The spec's text, or its path.")],
        testbench: _Testbenches = None,
        reference: _Reference = None,
        with_files: Annotated[
            list[str] | None, Field(description="Paths of modules that it may use.")
        ] = None,
        top: _Top = None,
        output: _Output = None,
        seed: int | None = None,
        max_tokens: Annotated[int | None, Field(description="For all candidates together.")] = None,
    ) -> dict[str, Any]:
        """Write SystemVerilog for a hardware spec with a local model, and check it. It can take minutes."""
        reporter, stop = _Reporter(context), threading.Event()
        given = {"seed": seed, "max_tokens": max_tokens}
        options: dict[str, Any] = vars(config) | {
            key: value for key, value in given.items() if value is not None
        }
        options |= {"testbench": testbench, "reference": reference, "with_files": with_files, "top": top}
        options |= {"output": output, "progress": reporter, "generator": generator, "stop": stop}
        work = asyncio.create_task(asyncio.to_thread(cassrtl.generate, spec, **options))
        try:
            await reporter.until(work, "generating")
        finally:
            stop.set()
        return work.result().to_record()

    @server.tool()
    async def verify(
        context: Context,
        design: Annotated[list[str] | str, Field(description="Paths of the design's files, or its text.")],
        spec: Annotated[
            str | None, Field(description="A spec's text or path: its ports and tables are checked.")
        ] = None,
        testbench: _Testbenches = None,
        reference: _Reference = None,
        top: _Top = None,
        output: _Output = None,
    ) -> dict[str, Any]:
        """Lint and simulate Verilog from anywhere, and judge it by its oracles. It loads no model."""
        options: dict[str, Any] = {"spec": spec, "testbench": testbench, "reference": reference, "top": top}
        options |= vars(config)
        work = asyncio.create_task(asyncio.to_thread(cassrtl.verify, design, output=output, **options))
        await _Reporter(context).until(work, "verifying")
        return work.result().to_json()

    return server
