#!/usr/bin/env python3
"""Times the loop of reading a miss, adding its test and looking again, with `run`, `verify` and `watch`."""

import argparse
import json
import random
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from queue import Empty, Queue
from typing import Any

from measuring import descendants, executable, timed

#: How many misses may be explained in the search for one that gets a test.
MOST_MISSES = 12
HEAD = "| Project | Clean build | Edit, test twice | First run | Rerun | Reused | `verify` | `watch` |"
SLOWEST_RUN = 1800
#: Nothing for this long means that the last save has started no run.
QUIET = 5

#: A miss's id, a test file, and its text without and with a test that catches the miss.
Fix = tuple[str, Path, bytes, bytes]


class Watching:
    """`mutandis watch`, and the lines of JSON that it prints."""

    def __init__(self, command: list[str], project: Path) -> None:
        self.process = subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.is_waiting = False
        threading.Thread(target=self.follow).start()
        self.events: Queue[Any] = Queue()
        threading.Thread(target=self.read).start()

    def read(self) -> None:
        for line in self.process.stdout or ():
            self.events.put(json.loads(line))

    def follow(self) -> None:
        for line in self.process.stderr or ():
            self.is_waiting = b"waiting for a file" in line

    def wait_for(self, is_it: Callable[[Any], bool]) -> None:
        while not is_it(self.events.get(timeout=SLOWEST_RUN)):
            pass

    def settle(self) -> str:
        """Waits until it has nothing to do, and says what it then holds."""
        while True:
            try:
                self.events.get(timeout=QUIET)
            except Empty:
                if self.is_waiting:
                    break
        status = dict(
            line.split(":", 1) for line in Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        )
        own = f"{status['VmRSS'].strip()} and {status['Threads'].strip()} threads"
        return f"{own}, with {len(descendants(str(self.process.pid)))} processes below it"


class Loop:
    def __init__(self, options: argparse.Namespace, flags: list[str], project: Path) -> None:
        self.program, self.flags, self.project = executable(options.mutandis), flags, project
        _, self.first = self.call("run")

    def call(self, *words: str) -> tuple[float, Any]:
        seconds, output = timed([self.program, *words, *self.flags, "--format=json"], self.project, (0, 1))
        return seconds, json.loads(output)

    def take_a_test(self, miss: str, path: str, edited: str) -> Fix:
        file = self.project / path
        without = file.read_bytes()
        file.write_bytes(Path(edited).read_bytes())
        return miss, file, without, file.read_bytes()

    def find_a_test(self) -> Fix:
        misses = [mutant["id"] for mutant in self.first["mutants"] if mutant["verdict"] == "missed"]
        texts = {file: file.read_bytes() for file in self.project.rglob("*") if file.is_file()}
        for miss in random.Random(1).sample(misses, min(MOST_MISSES, len(misses))):
            if suggestion := self.call("explain", miss, "--apply")[1]["suggestion"]:
                file = self.project / suggestion["file"]
                return miss, file, texts[file], file.read_bytes()
        raise SystemExit("no miss has got a test; give one with --test")

    def save_at_random(
        self, watching: Watching, count: int, pause: float, test: tuple[Path, bytes, bytes]
    ) -> None:
        """Each save adds or removes the test, or a blank in some function. Many come during a run."""
        chance, choices = random.Random(1), [test]
        in_functions = [mutant for mutant in self.first["mutants"] if mutant["function"]]
        for mutant in chance.sample(in_functions, 8):
            file, end = self.project / mutant["file"], mutant["end"]
            text = file.read_bytes()
            choices.append((file, text, text[:end] + b" " + text[end:]))
        for number in range(1, count + 1):
            file, *texts = chance.choice([test, chance.choice(choices)])
            file.write_bytes(texts[file.read_bytes() == texts[0]])
            time.sleep(chance.uniform(0, pause))
            if number in (count // 10, count):
                print(f"After {number} saves, watch holds {watching.settle()}.", flush=True)
        watched = json.loads((self.project / "mutandis-out" / "report.json").read_text(encoding="utf-8"))
        old, new = (
            {(each["id"], each["verdict"]) for each in report["mutants"]}
            for report in (watched, self.call("run", "--no-cache")[1])
        )
        print(f"Verdicts that a new run does not give: {sorted(old ^ new)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to Mutandis.")
    parser.add_argument("project", type=Path)
    parser.add_argument("--plain", required=True, help="the shell command that builds and tests")
    parser.add_argument("--mutandis", default="mutandis", help="the executable")
    parser.add_argument("--saves", type=int, default=0, help="then save this many seeded edits under watch")
    parser.add_argument(
        "--test",
        nargs=3,
        metavar=("ID", "FILE", "EDITED"),
        help="a miss, a test file, and a version of it that catches the miss",
    )
    options, flags = parser.parse_known_args()

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        project, plain, saved = (Path(folder, side, options.project.resolve().name) for side in "abc")
        for copy in (project, plain):
            shutil.copytree(
                options.project, copy, symlinks=True, ignore=shutil.ignore_patterns("mutandis-out")
            )
        loop, output = Loop(options, flags, project), project / "mutandis-out"
        miss, file, without, with_it = loop.take_a_test(*options.test) if options.test else loop.find_a_test()
        shutil.copytree(output, saved)
        clean = timed(["sh", "-c", options.plain], plain)[0]
        (plain / file.relative_to(project)).write_bytes(with_it)
        own = sum(timed(["sh", "-c", options.plain], plain)[0] for _ in range(2))

        verified = loop.call("verify", miss)[0]
        shutil.copytree(saved, output, dirs_exist_ok=True)
        seconds, report = loop.call("run")
        share = report["summary"]["reused"] / (len(report["mutants"]) - report["summary"]["ignored"])

        file.write_bytes(without)
        shutil.copytree(saved, output, dirs_exist_ok=True)
        watching = Watching([loop.program, "watch", *flags, "--format=jsonl"], project)
        try:
            watching.wait_for(lambda event: event["event"] == "summary")
            watching.settle()
            started = time.monotonic()
            file.write_bytes(with_it)
            watching.wait_for(lambda event: event.get("id") == miss and event.get("verdict") == "caught")
            delay = time.monotonic() - started
            print(HEAD)
            times = f"{clean:.1f} | {own:.1f} | {loop.first['run']['seconds']:.0f} | {seconds:.1f}"
            print(f"| {project.name} | {times} | {share:.0%} | {verified:.1f} | {delay:.1f} |", flush=True)
            if options.saves:
                loop.save_at_random(watching, options.saves, delay * 1.5, (file, without, with_it))
        finally:
            watching.process.terminate()
            watching.process.wait()


if __name__ == "__main__":
    main()
