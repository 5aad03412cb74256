"""Gives tests the `poolchaos` fixture. In a lab it also marks each test on the timeline, and heals after it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection
from typing import Any
from urllib.parse import quote, urlsplit

import pytest

API_VARIABLE = "POOLCHAOS_API"
# Healing a crash takes as long as the server takes to start.
LONGEST_WAIT_S = 300


class RefusedError(Exception):
    """The lab has turned a request down, and has changed nothing."""


class Lab:
    def __init__(self, url: str) -> None:
        self._address = urlsplit(url).netloc

    def fault(self, kind: str, **keys: Any) -> Fault:
        """Takes a fault's keys, with `for_` for `for`. It is in force on return, unless it has `on` or a later `at`."""
        spec = {key.removesuffix("_"): value for key, value in keys.items()}
        return Fault(self, self.ask("POST", "/faults", {"kind": kind, **spec})["name"])

    def heal(self) -> None:
        self.ask("DELETE", "/faults")

    def faults(self) -> Any:
        return self.ask("GET", "/faults")

    def connections(self) -> Any:
        return self.ask("GET", "/connections")

    def ask(self, method: str, path: str, body: object = None) -> Any:
        # Unlike urllib, this heeds no proxy, which the lab could not reach.
        with closing(HTTPConnection(self._address, timeout=LONGEST_WAIT_S)) as connection:
            connection.request(method, path, None if body is None else json.dumps(body).encode())
            response = connection.getresponse()
            answer = json.load(response)
        if response.status != 200:
            raise RefusedError(answer["error"])
        return answer


class Fault:
    """Heals at the end of its `with` block."""

    def __init__(self, lab: Lab, name: str) -> None:
        self._lab = lab
        self.name = name

    def heal(self) -> None:
        self._lab.ask("DELETE", "/faults/" + quote(self.name, safe=""))

    @property
    def hit(self) -> bool:
        """Whether it has done anything to the traffic so far."""
        return bool([each for each in self._lab.faults() if each["name"] == self.name][-1]["hit"])

    def __enter__(self) -> Fault:
        return self

    def __exit__(self, *_: object) -> None:
        self.heal()


# Read now, since a test may replace the environment.
_lab = Lab(os.environ[API_VARIABLE]) if API_VARIABLE in os.environ else None


@pytest.fixture(scope="session")
def poolchaos() -> Lab:
    """The lab that this test runs in."""
    if _lab is None:
        pytest.fail("this test injects faults, so run it in a lab: poolchaos test -- pytest", pytrace=False)
    if int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")) > 1:
        pytest.fail("tests share the lab's faults, so run them one at a time: pytest -n 0", pytrace=False)
    return _lab


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    if _lab:
        _lab.ask("PUT", "/test", {"name": item.nodeid})
    yield
    if _lab:
        _lab.heal()
        _lab.ask("DELETE", "/test")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown() -> None:
    """Heals before the fixtures clean up, which might otherwise hang."""
    if _lab:
        _lab.heal()
