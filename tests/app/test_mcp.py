"""`cassrtl mcp`, by the protocol's official client."""

import asyncio
import os
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

from cassrtl.config import Config
from cassrtl.editor import make_server

EXAMPLES = Path(__file__).parents[2] / "examples"
TESTBENCH = [str(EXAMPLES / "counter/tb.sv")]


async def call(client, tool, **arguments):
    told = []

    async def progress(step, total, message):
        told.append(message)

    return (await client.call_tool(tool, arguments, progress_callback=progress)).structured_content, told


def test_the_command_gives_both_tools():
    async def session():
        command = StdioServerParameters(
            command=sys.executable, args=["-m", "cassrtl", "mcp"], env=dict(os.environ)
        )
        async with Client(command) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["generate", "verify"]
            spec = str(EXAMPLES / "decoder/spec.md")
            written, _ = await call(client, "generate", spec=spec)
            assert written["verdict"] == "verified"
            wrong, told = await call(
                client, "verify", design=written["code"].replace("1000", "1001"), spec=spec
            )
            assert (wrong["verdict"], told[0]) == ("failed", "verifying")
            missing, _ = await call(client, "verify", design=["gone.sv"])
            assert missing["verdict"] == "error"

    asyncio.run(session())


def test_each_candidate_is_reported(scripted):
    answers = iter(
        [
            "\nassign count = 0;\nendmodule",
            "\nalways @(posedge clk) count <= rst ? 0 : count + en;\nendmodule",
        ]
    )

    async def session():
        async with Client(
            make_server(Config("m", candidates=1, edits=0), scripted(lambda _: next(answers)))
        ) as client:
            return await call(
                client, "generate", spec=(EXAMPLES / "counter/spec.md").read_text(), testbench=TESTBENCH
            )

    result, told = asyncio.run(session())
    assert result["verdict"] == "verified"
    assert [line.split(": ")[1] for line in told if "generating" not in line] == ["failed", "verified"]
