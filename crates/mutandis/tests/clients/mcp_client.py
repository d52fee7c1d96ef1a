"""Drives `mutandis mcp` with the official client."""

import asyncio
import os
from pathlib import Path

from mcp import Client, StdioServerParameters


def is_asleep():
    def words(path):
        try:
            return path.read_bytes()
        except OSError:
            return b""

    return any(words(path) == b"sleep\x00605\x00" for path in Path("/proc").glob("*/cmdline"))


async def until(holds):
    for _ in range(1200):
        if holds():
            return
        await asyncio.sleep(0.05)
    raise AssertionError("it never happened")


async def check(client):
    async def call(name, **arguments):
        result = await client.call_tool(name, arguments)
        assert not result.is_error, result
        return result.structured_content or result.content[0].text

    async def refusal(name, **arguments):
        result = await client.call_tool(name, arguments)
        assert result.is_error, result
        return result.content[0].text

    async def note(progress, total, message):
        steps.append(message)

    assert [tool.name for tool in (await client.list_tools()).tools] == ["run", "explain", "verify", "ignore"]
    steps = []
    first = (await client.call_tool("run", progress_callback=note)).structured_content
    assert any("trying 28 mutants" in step for step in steps), steps
    second = await call("run", page=2)
    assert (first["pages"], len(first["misses"]), len(second["misses"])) == (2, 20, 6)
    miss = first["misses"][0]
    assert (miss["change"], miss["reached_by"]) == ("* becomes / in mul()", ["tests/test_sums.py::test_mul"])

    assert not (await call("verify", ids=[miss["id"]]))["passed"]
    assert "Added to tests/test_sums.py" in await call("explain", id=miss["id"], apply=True)
    assert "Ignored" in await call("ignore", id=second["misses"][0]["id"], reason="--not a flag")
    verified = await call("verify")
    assert (verified["judged"], [fixed["id"] for fixed in verified["fixed"]]) == (25, [miss["id"]])
    assert (await call("run", paths=["sums.py:10"]))["summary"]["caught"] == 1

    for path in ("../outside.py", "link.py", "../absent.py", "--output=x"):
        assert "is no folder, file or range of lines in the project" in await refusal("run", paths=[path])
    assert "no page 9" in await refusal("run", page=9)
    assert "unknown field" in await refusal("run", test_command="true")
    assert "no mutant has the id `--help`" in await refusal("explain", id="--help")

    Path("tests/test_slow.py").write_text("import os\ndef test_slow():\n    os.system('sleep 605')\n")
    slow = asyncio.create_task(call("run"))
    await until(is_asleep)
    slow.cancel()
    await until(lambda: not is_asleep())


async def main():
    async with Client(
        StdioServerParameters(command="mutandis", args=["mcp"], env=dict(os.environ))
    ) as client:
        await check(client)
    print("all is well")


asyncio.run(main())
