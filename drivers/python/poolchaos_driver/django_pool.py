"""Django's connections: one for each thread, or with the "pool" option, psycopg's pool. A call is a request."""

import inspect
import threading
from importlib import import_module
from importlib.metadata import version
from typing import Any

from .connectors import CONNECTORS, Connector
from .library import Library, Loan, Pool, Rows, in_milliseconds, refuse_lacking, seconds_of, set_portable, words_of
from .protocol import Json, RefusedError, UnsupportedError, unknown_name

# It has no annotations.
db: Any = import_module("django.db")
transaction: Any = import_module("django.db.transaction")

_MISSING_LAYERS = {
    "validation": "CONN_HEALTH_CHECKS has no timeout of its own",
    "statement": "Django has none; set the server's own under connection",
    "transaction": "Django has no transaction timeout",
}
_SETTINGS: dict[str, tuple[tuple[type, ...], str]] = {
    "CONN_MAX_AGE": ((int, float, type(None)), "a number of seconds, or null"),
    "CONN_HEALTH_CHECKS": ((bool,), "true or false"),
    "pool": ((bool, dict), "true, or the options of psycopg's pool"),
}
_POOL_NUMBERS = (
    "min_size",
    "max_size",
    "timeout",
    "max_waiting",
    "max_lifetime",
    "max_idle",
    "reconnect_timeout",
    "num_workers",
)


def library(connector_name: str) -> Library:
    connector = CONNECTORS[connector_name]()
    backend = "django.db.backends." + ("postgresql" if "postgresql" in connector.engines else "mysql")
    import_module(backend + ".base")
    versions = {"django": version("django"), **connector.versions()}
    if connector.name == "psycopg":
        versions["psycopg-pool"] = import_module("psycopg_pool").__version__
    return Library(
        connector.engines, ["hosts"], versions, lambda database, file: _Pool(connector, backend, database, file)
    )


class _Request(Loan):
    def __init__(self, wrapper: Any, link: Json, idle: list[Any]) -> None:
        self._wrapper = wrapper
        self._link = link
        self._idle = idle
        self._atomic: Any = None

    def link(self) -> Json:
        return self._link

    def query(self, sql: str, timeout_s: float | None) -> Rows:
        with self._wrapper.cursor() as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall()) if cursor.description else []

    def begin(self) -> None:
        db.connections["default"] = self._wrapper
        atomic = transaction.atomic()
        atomic.__enter__()
        self._atomic = atomic

    def commit(self) -> None:
        self._leave(None)

    def rollback(self) -> None:
        self._leave(db.Error)

    def _leave(self, error_type: type | None) -> None:
        db.connections["default"] = self._wrapper
        atomic, self._atomic = self._atomic, None
        if atomic is not None:
            atomic.__exit__(error_type, None, None)

    def release(self) -> None:
        self._idle.append(self._wrapper)
        self._wrapper.close_if_unusable_or_obsolete()


class _Pool(Pool):
    def __init__(self, connector: Connector, backend: str, database: Json, file: Json) -> None:
        self._connector = connector
        self._threads = threading.local()
        self.warnings = []
        refuse_lacking(file, _MISSING_LAYERS)
        settings: Json = dict(file.get("settings", {}))
        for name, value in settings.items():
            if name not in _SETTINGS:
                raise unknown_name("Django", name, _SETTINGS)
            if type(value) not in _SETTINGS[name][0]:
                raise RefusedError(f"settings.{name} must be {_SETTINGS[name][1]}")
        pool = _pool_options(connector, file, settings.pop("pool", False))
        options = connector.options(file.get("connection", {}), file.get("timeouts", {}))
        tls = connector.tls_options(required=database.get("tls", False))
        default = {
            "ENGINE": backend,
            "HOST": connector.host_in(database),
            **{key.upper(): database[key] for key in ("port", "name", "user", "password")},
            "OPTIONS": {**options, **tls, **({} if pool is None else {"pool": pool or True})},
            **settings,
        }
        import_module("django.conf").settings.configure(DATABASES={"default": default}, USE_TZ=True, TIME_ZONE="UTC")
        wrapper = db.connections["default"]
        self._pool = None if pool is None else wrapper.pool
        seconds = connector.timeouts(options, self.warnings)
        used = {name: wrapper.settings_dict.get(name) for name in ("CONN_MAX_AGE", "CONN_HEALTH_CHECKS")}
        self.effective = {"min_idle": 0, "settings": {**options, **used, "pool": pool is not None}}
        if self._pool is not None:
            seconds = {**seconds, "acquire": self._pool.timeout}
            self.effective |= {"max_size": self._pool.max_size, "min_idle": self._pool.min_size}
        self.effective["timeouts"] = in_milliseconds(seconds)

    def acquire(self) -> Loan:
        idle: list[Any] = vars(self._threads).setdefault("idle", [])
        wrapper = idle.pop() if idle else db.connections.create_connection("default")
        try:
            # What Django does as a request starts, and before its first statement.
            wrapper.close_if_unusable_or_obsolete()
            wrapper.cursor().close()
        except Exception:
            idle.append(wrapper)
            raise
        return _Request(wrapper, self._connector.link_of(wrapper.connection), idle)

    def describe(self, error: Exception, operation: str, elapsed_s: float) -> Json:
        cause = error.__cause__ if isinstance(error, db.Error) and error.__cause__ else error
        if type(cause).__name__ == "PoolTimeout":
            return {"message": words_of(cause), "layer": "acquire"}
        return {"message": words_of(cause), **self._connector.evidence(cause, elapsed_s)}

    def close(self) -> None:
        """Without a pool, the connections close as the process ends."""
        if self._pool is not None:
            self._pool.close(timeout=0)


def _pool_options(connector: Connector, file: Json, given: bool | Json) -> Json | None:
    """None if there is to be no pool."""
    options = dict(given) if isinstance(given, dict) else {}
    set_portable(options, "settings.pool", "max_size", "max_size", file.get("max_size"))
    set_portable(options, "settings.pool", "min_size", "min_idle", file.get("min_idle"))
    set_portable(options, "settings.pool", "timeout", "timeouts.acquire", seconds_of(file, "acquire"))
    if not options and not given:
        return None
    if connector.name != "psycopg" or not hasattr(
        import_module("django.db.backends.postgresql.base").DatabaseWrapper, "pool"
    ):
        raise UnsupportedError("a pool, with its size and acquire timeout,", "Django has one from 5.1 on, over psycopg")
    for name, value in options.items():
        if name not in _POOL_NUMBERS:
            raise unknown_name("psycopg's pool", name, _POOL_NUMBERS)
        if type(value) not in (int, float):
            raise RefusedError(f"settings.pool.{name} must be a number")
    if "max_size" in file:
        usual = inspect.signature(import_module("psycopg_pool").ConnectionPool).parameters["min_size"].default
        options.setdefault("min_size", min(usual, file["max_size"]))
    return options
