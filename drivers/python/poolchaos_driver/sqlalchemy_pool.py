"""SQLAlchemy's QueuePool."""

import re
from typing import Any

import sqlalchemy
from sqlalchemy.engine import URL, Connection, Engine, Transaction
from sqlalchemy.pool import QueuePool

from .connectors import CONNECTORS, Connector
from .library import Library, Loan, Pool, Rows, in_milliseconds, refuse_lacking, seconds_of, set_portable, words_of
from .protocol import Json, RefusedError, UnsupportedError, unknown_name

_LINK = "poolchaos_link"

_MISSING_LAYERS = {
    "validation": "pool_pre_ping has no timeout of its own",
    "statement": "neither SQLAlchemy nor its connectors have one; set the server's own under connection",
    "transaction": "SQLAlchemy has no transaction timeout",
}

# SQLAlchemy checks none of these values, and a wrong type would fail only later, as if the database had.
_POOL_SETTINGS: dict[str, tuple[tuple[type, ...], str]] = {
    "pool_size": ((int,), "a whole number"),
    "max_overflow": ((int,), "a whole number"),
    "pool_timeout": ((int, float, type(None)), "a number of seconds, or null"),
    "pool_recycle": ((int, float), "a number of seconds"),
    "pool_pre_ping": ((bool,), "true or false"),
    "pool_use_lifo": ((bool,), "true or false"),
}
_OTHER_SETTINGS = ("pool_reset_on_return", "isolation_level", "echo", "echo_pool", "execution_options")
_NOT_DATA = ("connect_args", "creator", "module", "pool", "poolclass", "url")


def library(connector_name: str) -> Library:
    connector = CONNECTORS[connector_name]()
    versions = {"sqlalchemy": sqlalchemy.__version__, **connector.versions()}
    return Library(connector.engines, ["hosts"], versions, lambda database, file: _Pool(connector, database, file))


class _Loan(Loan):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._transaction: Transaction | None = None

    def link(self) -> Json:
        return dict(self._connection.info[_LINK])

    def query(self, sql: str, timeout_s: float | None) -> Rows:
        if self._transaction is not None:
            return self._run(sql)
        # SQLAlchemy runs every statement in a transaction, so a lone one needs its commit.
        with self._connection.begin():
            return self._run(sql)

    def _run(self, sql: str) -> Rows:
        # Without no_parameters, the connectors read "%" as a placeholder.
        result = self._connection.exec_driver_sql(sql, execution_options={"no_parameters": True})
        return result.fetchall() if result.returns_rows else []

    def begin(self) -> None:
        self._transaction = self._connection.begin()

    def commit(self) -> None:
        if self._transaction is None:
            raise RefusedError("no transaction is open")
        self._transaction.commit()
        self._transaction = None

    def rollback(self) -> None:
        transaction, self._transaction = self._transaction, None
        if transaction is not None:
            transaction.rollback()

    def release(self) -> None:
        self._connection.close()


class _Pool(Pool):
    def __init__(self, connector: Connector, database: Json, file: Json) -> None:
        self._connector = connector
        self.warnings = []
        refuse_lacking(file, _MISSING_LAYERS)
        if file.get("min_idle"):
            raise UnsupportedError("min_idle", "QueuePool opens connections only on demand")
        options = connector.options(file.get("connection", {}), file.get("timeouts", {}))
        settings = _settings(file)
        self.engine = _create_engine(connector, database, settings, options)
        self.effective = self._read_back(settings, options)
        # Noted at once, as a socket that has been reset no longer tells its peer.
        sqlalchemy.event.listen(self.engine, "connect", self._note_link)

    def _note_link(self, connection: Any, record: Any) -> None:
        record.info[_LINK] = self._connector.link_of(connection)

    def acquire(self) -> Loan:
        return _Loan(self.engine.connect())

    def describe(self, error: Exception, operation: str, elapsed_s: float) -> Json:
        if isinstance(error, sqlalchemy.exc.TimeoutError):
            return {"message": str(error.args[0]), "layer": "acquire"}
        cause = getattr(error, "orig", None) or error
        return {"message": words_of(cause), **self._connector.evidence(cause, elapsed_s)}

    def close(self) -> None:
        self.engine.dispose()

    def _read_back(self, settings: Json, options: Json) -> Json:
        pool = self.engine.pool
        if not isinstance(pool, QueuePool):
            raise RefusedError(f"these settings give a {type(pool).__name__}, not a QueuePool")
        # Only the size and the timeout have public accessors.
        used = {
            "pool_size": pool.size(),
            "max_overflow": pool._max_overflow,
            "pool_timeout": pool.timeout(),
            "pool_recycle": pool._recycle,
            "pool_pre_ping": pool._pre_ping,
            "pool_use_lifo": pool._pool.use_lifo,
        }
        self.warnings += [
            f"{name} is {value}, not {settings[name]}"
            for name, value in used.items()
            if settings.get(name, value) != value
        ]
        seconds = {"acquire": pool.timeout(), **self._connector.timeouts(options, self.warnings)}
        effective: Json = {
            "min_idle": 0,
            "timeouts": in_milliseconds(seconds),
            "settings": {**options, **settings, **used},
        }
        if pool.size() > 0 and pool._max_overflow >= 0:
            effective["max_size"] = pool.size() + pool._max_overflow
        return effective


def _settings(file: Json) -> Json:
    """The arguments for create_engine()."""
    settings: Json = dict(file.get("settings", {}))
    for name, value in settings.items():
        if name in _NOT_DATA:
            hint = '; put its members under "connection"' if name == "connect_args" else ""
            raise RefusedError(f"settings.{name} cannot be set from a pool file{hint}")
        if name in _POOL_SETTINGS and type(value) not in _POOL_SETTINGS[name][0]:
            raise RefusedError(f"settings.{name} must be {_POOL_SETTINGS[name][1]}")
    if (settings.get("pool_timeout") or 0) < 0:
        raise RefusedError("settings.pool_timeout cannot be negative")
    if "max_size" in file:
        set_portable(settings, "settings", "pool_size", "max_size", file["max_size"])
        set_portable(settings, "settings", "max_overflow", "max_size", 0)
    set_portable(settings, "settings", "pool_timeout", "timeouts.acquire", seconds_of(file, "acquire"))
    return settings


def _create_engine(connector: Connector, database: Json, settings: Json, options: Json) -> Engine:
    if "hosts" in database:
        options = {**options, "host": connector.host_in(database)}
    url = URL.create(
        connector.scheme,
        username=database["user"],
        password=database["password"],
        host=database["host"],
        port=database["port"],
        database=database["name"],
    )
    try:
        tls = connector.tls_options(required=database.get("tls", False))
        return sqlalchemy.create_engine(url, connect_args={**options, **tls}, **settings)
    except Exception as error:
        if unknown := re.match(r"Invalid argument\(s\) '([^']*)'", str(error)):
            raise unknown_name("create_engine()", unknown[1], [*_POOL_SETTINGS, *_OTHER_SETTINGS]) from error
        raise RefusedError(f"create_engine() refuses: {error}") from error
