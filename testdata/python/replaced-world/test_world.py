"""Tests that replace the file system, the clock or the environment, and tests that Hypothesis drives."""

import os
import time
from unittest import mock

import pytest
import time_machine
from freezegun import freeze_time
from hypothesis import given, settings, strategies

import world


def test_first_import_under_fake_files(fs):
    import late

    fs.create_file("/etc/rate", contents="2")
    assert late.under_fake_files(2) == 6
    late.unchecked_under_fake_files(2)


def test_first_import_under_mocks():
    names = ["builtins.open", "io.open", "os.open", "os.stat", "os.lstat", "os.write", "os._exit", "time.time"]
    patches = [mock.patch(name) for name in names]
    mocks = [patch.start() for patch in patches]
    try:
        import later

        result = later.under_mocks(2)
    finally:
        mock.patch.stopall()
    assert result == 10 and not any(one.called for one in mocks)


@pytest.fixture(scope="class")
def still_clock(fs_class):
    with freeze_time("2001-01-01") as clock:
        yield clock


class TestWhileAllIsReplaced:
    def test_before(self, still_clock):
        still_clock.move_to("1999-01-01")

    def test_frozen(self, still_clock):
        assert world.frozen(2) == 12


@time_machine.travel(0, tick=False)
def test_travelled():
    assert world.travelled(2) + time.time() == 14


def test_without_variables(monkeypatch):
    monkeypatch.chdir("/")
    with mock.patch.dict(os.environ, clear=True):
        assert world.without_variables(2) == 16


@settings(deadline=None, max_examples=20)
@given(strategies.integers())
def test_property(n):
    assert world.with_a_property(n) - n == 9


@settings(deadline=None, max_examples=200)
@given(strategies.text())
def test_constant(text):
    world.behind_a_constant(text)
