import asyncio
import inspect
import os
import socket
import subprocess
import sys
import threading
import time
from unittest import mock

import early
import traps
from tests.conftest import NINE
from traps import read

prepared = []
runs = []


def test_runs_code_and_checks_nothing(rate):
    traps.cached(3)
    traps.changes_state("x")
    prepared.append(True)


def test_load_time():
    assert (traps.LOAD_TIME, traps.default(), traps.TABLE) == (42, 12, [9])


def test_cache():
    assert traps.cached(3) == 9


def test_fixture(rate):
    assert rate == NINE


def test_state():
    assert "x" in traps.registered


def test_child_process():
    code = "import traps; print(traps.in_child(6))"
    assert subprocess.check_output([sys.executable, "-c", code], env={}, cwd="/").strip() == b"42"


def test_thread():
    results = []
    thread = threading.Thread(target=lambda: results.append(traps.in_thread(4)))
    thread.start()
    thread.join()
    assert results == [16]


def test_cleared_environment():
    with mock.patch.dict(os.environ, clear=True):
        assert traps.after_clearing_the_environment(5) == 25


def test_code_that_is_already_live():
    assert (traps.decorated(2), traps.live_lambda(2)) == (6, 12)


def test_suspended_generator():
    assert next(traps.steps, 8) == 8


def test_async_generator():
    async def collect():
        return [n async for n in traps.async_generator(4)]

    assert asyncio.run(collect()) == [8]


def test_class():
    assert traps.Derived().ready and traps.Derived().mangled == 9


def test_source():
    assert "n * 9" in inspect.getsource(read.only_read)


def test_file():
    traps.after_the_file(1)
    traps.leaves_a_file("marker")
    assert not os.path.exists("marker")


def test_predecessor():
    traps.needs_predecessor(1)
    assert prepared


def test_port():
    with socket.create_server(("127.0.0.1", int(os.environ["TRAPS_PORT"]))):
        traps.behind_port(1)
        traps.behind_same_port(1)
        time.sleep(0.05)


def test_loop():
    traps.endless([1, 2])


def test_slower():
    assert traps.only_slower(28, {}) == 514229


def test_once():
    runs.append(True)
    assert traps.tested_once(4) * len(runs) == 8


def test_flaky():
    traps.tested_flakily(1)
    with open(os.environ["TRAPS_COIN"], "a") as coin:
        coin.write(".")
        assert coin.tell() % 2 == 1


def test_exit():
    traps.exits(4)


def test_long_loop():
    traps.slower_in_a_long_loop(1)


def test_match():
    assert traps.matches([4]) == 8


def test_module_that_conftest_imports():
    assert early.LIMIT == 12
