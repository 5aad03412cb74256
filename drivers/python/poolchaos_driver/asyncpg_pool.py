"""The pool of asyncpg, on one event loop. A worker's thread only waits for what it has handed to that."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any

from .library import (
    Library,
    Loan,
    Pool,
    Rows,
    in_milliseconds,
    lasted,
    refuse_lacking,
    seconds_of,
    set_portable,
    words_of,
)
from .protocol import Json, RefusedError, unknown_name

asyncpg: Any = import_module("asyncpg")
_loop = asyncio.new_event_loop()

_MISSING_LAYERS = {
    "validation": "asyncpg does not validate connections",
    "transaction": "asyncpg has no transaction timeout",
    "socket": "asyncpg has no read timeout; use timeouts.statement",
}
_NOT_NUMBERS = {"server_settings": dict, "target_session_attrs": str}


def library(_connector_name: str) -> Library:
    threading.Thread(target=_loop.run_forever, daemon=True).start()
    return Library(["postgresql"], ["statement_timeout", "hosts"], {"asyncpg": asyncpg.__version__}, _Pool)


def _wait(start: Callable[[], Awaitable[Any]]) -> Any:
    async def on_the_loop() -> Any:
        return await start()

    return asyncio.run_coroutine_threadsafe(on_the_loop(), _loop).result()


class _Loan(Loan):
    def __init__(self, pool: Any, connection: Any) -> None:
        self._pool = pool
        self._connection = connection
        self._transaction: Any = None

    def link(self) -> Json:
        transport = self._connection._con._transport
        local, remote = (transport.get_extra_info(end) for end in ("sockname", "peername"))
        return {"port": local[1], "peer": remote[0]} if local and remote else {}

    def query(self, sql: str, timeout_s: float | None) -> Rows:
        return list(_wait(lambda: self._connection.fetch(sql, timeout=timeout_s)))

    def begin(self) -> None:
        transaction = self._connection.transaction()
        _wait(transaction.start)
        self._transaction = transaction

    def commit(self) -> None:
        transaction, self._transaction = self._transaction, None
        _wait(transaction.commit)

    def rollback(self) -> None:
        transaction, self._transaction = self._transaction, None
        if transaction is not None:
            _wait(transaction.rollback)

    def release(self) -> None:
        _wait(lambda: self._pool.release(self._connection))


class _Pool(Pool):
    def __init__(self, database: Json, file: Json) -> None:
        refuse_lacking(file, _MISSING_LAYERS)
        settings, usual_settings = _options(file, "settings", asyncpg.create_pool)
        options, usual_options = _options(file, "connection", asyncpg.connect)
        set_portable(settings, "settings", "max_size", "max_size", file.get("max_size"))
        set_portable(settings, "settings", "min_size", "min_idle", file.get("min_idle"))
        set_portable(options, "connection", "timeout", "timeouts.connect", seconds_of(file, "connect"))
        set_portable(options, "connection", "command_timeout", "timeouts.statement", seconds_of(file, "statement"))
        if "max_size" in file:
            settings.setdefault("min_size", min(usual_settings["min_size"], file["max_size"]))
        used = {**usual_settings, **usual_options, **settings, **options}
        self._acquire_s = seconds_of(file, "acquire")
        self.warnings = []
        self.effective = {
            "max_size": used["max_size"],
            "min_idle": used["min_size"],
            "settings": used,
            "timeouts": in_milliseconds(
                {"acquire": self._acquire_s, "connect": used["timeout"], "statement": used["command_timeout"]}
            ),
        }
        self._pool = _wait(
            lambda: asyncpg.create_pool(
                host=database.get("hosts", database["host"]),
                port=database["port"],
                database=database["name"],
                user=database["user"],
                password=database["password"],
                ssl="require" if database.get("tls") else "disable",
                **settings,
                **options,
            )
        )

    def acquire(self) -> Loan:
        return _Loan(self._pool, _wait(lambda: self._pool.acquire(timeout=self._acquire_s)))

    def describe(self, error: Exception, operation: str, elapsed_s: float) -> Json:
        found = {"message": words_of(error)}
        if sqlstate := getattr(error, "sqlstate", None):
            return {**found, "sqlstate": sqlstate}
        # The kernel's ETIMEDOUT is a TimeoutError too, but has a number.
        if type(error).__name__ != "TimeoutError" or getattr(error, "errno", None) is not None:
            return found
        if operation not in ("acquire", "release"):
            return {**found, "layer": "statement"}
        # A release has the timeout of its acquire, or else that of a command.
        otherwise = "connect" if operation == "acquire" else "statement"
        return {**found, "layer": "acquire" if lasted(self._acquire_s, elapsed_s) else otherwise}

    def close(self) -> None:
        _wait(self._pool.close)


def _options(file: Json, group: str, taker: Callable[..., Any]) -> tuple[Json, Json]:
    """The group's options, and the defaults of the numbers that it may have."""
    parameters = inspect.signature(taker).parameters
    usual = {
        name: parameter.default
        for name, parameter in parameters.items()
        if type(parameter.default) in (int, float) or name in ("command_timeout", "init_size")
    }
    options: Json = dict(file.get(group, {}))
    for name, value in options.items():
        if name not in usual and (name not in _NOT_NUMBERS or name not in parameters):
            raise unknown_name(f"asyncpg's {taker.__name__}()", name, [*usual, *_NOT_NUMBERS])
        if not isinstance(value, _NOT_NUMBERS.get(name, (int, float))):
            raise RefusedError(
                f"{group}.{name} must be a {_NOT_NUMBERS[name].__name__ if name in _NOT_NUMBERS else 'number'}"
            )
    return options, usual
