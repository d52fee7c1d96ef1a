#!/usr/bin/env python3
"""Runs Mutandis on generated projects, with a slow suite or of very different sizes."""

import argparse
import json
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from measuring import executable, timed

FUNCTIONS_PER_FILE = 250


def write_python(project: Path, functions: int, per_test: int, weak: int, pause: float) -> None:
    """Each function has two mutants. One test in ``weak`` checks nothing."""
    (project / "tests").mkdir(parents=True)
    for start in range(0, functions, FUNCTIONS_PER_FILE):
        own = range(start, min(start + FUNCTIONS_PER_FILE, functions))
        code = (f"def f{number}(a, b):\n    return a + b * a\n" for number in own)
        (project / f"part{start}.py").write_text("\n".join(code))
        tests = [f"import time\nfrom part{start} import *\n"]
        for first in own[::per_test]:
            check = "{}(2, 3)" if first // per_test % weak == 0 else "assert {}(2, 3) == 8"
            lines = [f"time.sleep({pause})"] * (pause > 0) + [
                check.format(f"f{first + at}") for at in range(per_test)
            ]
            tests.append(f"def test_{first}():\n" + "".join(f"    {line}\n" for line in lines))
        (project / "tests" / f"test_part{start}.py").write_text("\n".join(tests))


def write_c(project: Path, functions: int, weak: int) -> None:
    """The same functions, with one test program for each file."""
    (project / "tests").mkdir(parents=True)
    build = ["cmake_minimum_required(VERSION 3.10)", "project(generated C)", "enable_testing()"]
    for start in range(0, functions, FUNCTIONS_PER_FILE):
        own = range(start, start + FUNCTIONS_PER_FILE)
        code = (f"int f{number}(int a, int b) {{ return a + b * a; }}\n" for number in own)
        (project / f"part{start}.c").write_text("".join(code))
        declared = "".join(f"int f{number}(int, int);\n" for number in own)
        checks = "".join(
            f"if (f{number}(2, 3) != 8) {'return 1' if number % weak else ''};\n" for number in own
        )
        (project / "tests" / f"test{start}.c").write_text(
            f"{declared}int main(void) {{\n{checks}return 0; }}\n"
        )
        build += [
            f"add_executable(t{start} part{start}.c tests/test{start}.c)",
            f"add_test(NAME t{start} COMMAND t{start})",
        ]
    (project / "CMakeLists.txt").write_text("\n".join(build))


def run(program: str, project: Path) -> tuple[float, float, float, int, dict[str, int]]:
    """Seconds to the first miss, to the end, and in the controller; its peak MiB; and the summary."""
    command = [program, "run", "--workers", "2", "--operators", "arithmetic", "--format", "jsonl"]
    started, first, busy, peak, event = time.monotonic(), 0.0, 0.0, 0, {}
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True) as process:
        for count, line in enumerate(process.stdout or ()):
            event = json.loads(line)
            if not first and (event["event"] == "provisional" or event.get("verdict") == "missed"):
                first = time.monotonic() - started
            if count % 500 == 0 or event["event"] == "summary":
                with suppress(OSError, IndexError):
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    peak = int(status.split("VmHWM:")[1].split()[0]) >> 10
                    times = Path(f"/proc/{process.pid}/stat").read_text().rpartition(") ")[2].split()[11:13]
                    busy = sum(map(int, times)) / 100
    if event.get("event") != "summary" or event["run"]["engine"] != "fast":
        raise SystemExit(f"the run ended with {event}")
    return first, time.monotonic() - started, busy, peak, event


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["slow", "python", "c"])
    parser.add_argument("--mutandis", default="mutandis", help="the executable")
    parser.add_argument("--mutants", type=int, nargs="+", default=[10_000, 100_000])
    options = parser.parse_args()
    program = executable(options.mutandis)

    for mutants in [2000] if options.kind == "slow" else options.mutants:
        with tempfile.TemporaryDirectory() as folder:
            project = Path(folder, "generated")
            if options.kind == "slow":
                write_python(project, mutants // 2, per_test=1, weak=5, pause=0.06)
                suite = timed(["python3", "-m", "pytest"], project)[0]
                first, end, _, _, summary = run(program, project)
                print(
                    f"Suite {suite:.0f} s; first miss at {first / suite:.1f} suites, end at {end / suite:.1f}"
                )
            else:
                if options.kind == "c":
                    write_c(project, mutants // 2, weak=50)
                else:
                    write_python(project, mutants // 2, per_test=10, weak=50, pause=0)
                _, end, busy, peak, summary = run(program, project)
                each = f"{end / mutants * 1000:.2f} ms each, {busy / mutants * 1000:.2f} ms in the controller"
                print(f"{mutants:,} mutants: {end:.0f} s, {each}, which held {peak} MiB")
            print(f"{summary['caught']:,} caught, {summary['missed']:,} missed", flush=True)


if __name__ == "__main__":
    main()
