"""The Dask driver of ``mutandis run --dask``, which embeds and starts it.

It carries lines between that command and a ``mutandis serve`` on each worker, and reads none of them.
Dask sends this code to the workers, so they need only the executable.
"""

from __future__ import annotations

import asyncio
import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import threading
import uuid
from pathlib import Path
from typing import IO, Any

from distributed import Client, SchedulerPlugin, WorkerPlugin, as_completed, get_worker

SECONDS_TO_CONNECT = 5
RETRIES = 2


class Project(WorkerPlugin):  # type: ignore[misc]
    """Each worker gets it once, also one that joins later. The first batch there builds it."""

    def __init__(self, folder: Path, opening: str, version: str, executable: str) -> None:
        self.archive = pack(folder)
        self.folder_name = folder.name
        self.opening = opening
        self.version = version
        self.executable = executable
        self.hash_seed = os.environ.get("PYTHONHASHSEED")

    def setup(self, worker: Any) -> None:
        self.home = Path(tempfile.mkdtemp(prefix="mutandis-", dir=worker.local_directory)).resolve()
        self.threads = worker.state.nthreads
        self.turn = threading.Lock()
        self.server: subprocess.Popen[str] | None = None

    async def teardown(self, worker: Any) -> None:
        await asyncio.to_thread(self.stop)
        shutil.rmtree(self.home, ignore_errors=True)

    def stop(self) -> None:
        server, self.server = self.server, None
        if server:
            server.terminate()
            server.wait()

    def judge(self, batch: str) -> str:
        with self.turn:
            lines = [batch] if self.server else [self.opening, batch]
            server = self.server = self.server or self.start()
            assert server.stdin and server.stdout
            try:
                print(*lines, sep="\n", file=server.stdin, flush=True)
            except BrokenPipeError:
                pass  # It may have said why it ended.
            reply = server.stdout.readline()
            if not reply.endswith("\n"):
                self.stop()
                raise RuntimeError(f"mutandis ended: {(self.home / 'log').read_text()[-1000:]}")
            return reply[:-1]

    def start(self) -> subprocess.Popen[str]:
        copies = self.home / "project"
        shutil.rmtree(copies, ignore_errors=True)
        with tarfile.open(fileobj=io.BytesIO(self.archive)) as archive:
            archive.extraction_filter = lambda member, _: member
            archive.extractall(copies)
        # Dask gives its workers a seed of its own.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONHASHSEED"}
        environment.update({"PYTHONHASHSEED": self.hash_seed} if self.hash_seed else {})
        command = [self.find_executable(), "serve", str(copies / self.folder_name), str(self.threads)]
        with open(self.home / "log", "wb") as log:
            pipe = subprocess.PIPE
            return subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=log, env=environment, encoding="utf-8"
            )

    def find_executable(self) -> str:
        names = [self.executable, str(Path(sys.executable).with_name("mutandis")), "mutandis"]
        for path in filter(None, map(shutil.which, names)):
            if subprocess.run([path, "--version"], capture_output=True, text=True).stdout.split()[1:] == [
                self.version
            ]:
                return path
        raise RuntimeError(f"the worker {get_worker().address} needs Mutandis {self.version} on its PATH")


class Janitor(SchedulerPlugin):  # type: ignore[misc]
    """Takes a project off the workers once its run is gone, however that ended."""

    def __init__(self, client: str, project: str) -> None:
        self.client = client
        self.project = project
        self.name = f"{project}-janitor"

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.client:
            self.task = asyncio.create_task(scheduler.unregister_worker_plugin(None, self.project))
            scheduler.remove_plugin(self.name)


def pack(folder: Path) -> bytes:
    def relative(member: tarfile.TarInfo) -> tarfile.TarInfo:
        if member.issym() and Path(member.linkname).is_relative_to(folder):
            member.linkname = os.path.relpath(member.linkname, (folder.parent / member.name).parent)
        return member

    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        archive.add(folder, folder.name, filter=relative)
    return packed.getvalue()


def judge(project: str, batch: str) -> str:
    plugin: Project = get_worker().plugins[project]
    return plugin.judge(batch)


def drive(requests: IO[str], replies: IO[str], address: str, version: str, executable: str) -> None:
    with Client(address, timeout=SECONDS_TO_CONNECT) as client:
        print("reply", len(client.nthreads()), sep="\t", file=replies, flush=True)
        name, folder, batches = "", Path(), []
        for key, _, value in (line[:-1].partition("\t") for line in requests):
            if key == "project":
                folder = Path(value.encode("latin-1", "backslashreplace").decode("unicode-escape"))
            elif key == "opening":
                name = f"mutandis-{uuid.uuid4()}"
                client.register_plugin(Janitor(client.id, name))
                client.register_plugin(Project(folder, value, version, executable), name=name)
            elif key == "batch":
                batches.append(value)
            else:
                futures = [
                    client.submit(judge, name, batch, retries=RETRIES, pure=False) for batch in batches
                ]
                batches = []
                for future in as_completed(futures):
                    print("reply", future.result(), sep="\t", file=replies, flush=True)


def main() -> None:
    with open(3, encoding="utf-8", newline="\n") as requests, open(4, "w", encoding="utf-8") as replies:
        try:
            drive(requests, replies, *sys.argv[1:])
        except Exception as error:
            print("error", *(str(error) or type(error).__name__).split(), sep="\t", file=replies)


if __name__ == "__main__":
    main()
