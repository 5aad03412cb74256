"""Turns a pool file into an Engine, and reads back what is in force."""

import codecs
import re
from typing import Any

import sqlalchemy
from sqlalchemy.engine import URL, Connection, Engine
from sqlalchemy.pool import QueuePool

from .connectors import Connector
from .protocol import Json, RefusedError, UnsupportedError, twins, unknown_name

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


class Pool:
    def __init__(self, connector: Connector, database: Json, file: Json) -> None:
        self._connector = connector
        self.warnings: list[str] = []
        timeouts = file.get("timeouts", {})
        if file.get("defects"):
            raise RefusedError(f'the sqlalchemy driver has no defect "{file["defects"][0]}"')
        if file.get("min_idle"):
            raise UnsupportedError("min_idle", "QueuePool opens connections only on demand")
        for layer, reason in _MISSING_LAYERS.items():
            if layer in timeouts:
                raise UnsupportedError(f"timeouts.{layer}", reason)
        options = connector.options(file.get("connection", {}), timeouts)
        settings = _settings(file)
        self.engine = _create_engine(connector, database, settings, options)
        self.effective = self._read_back(settings, options)
        # Noted at once, as a socket that has been reset no longer tells its peer.
        sqlalchemy.event.listen(self.engine, "connect", self._note_link)
        # The first name lookup would load it.
        codecs.lookup("idna")

    def _note_link(self, connection: Any, record: Any) -> None:
        record.info[_LINK] = self._connector.link_of(connection)

    def link_of(self, connection: Connection) -> Json:
        return dict(connection.info[_LINK])

    def describe(self, error: Exception) -> Json:
        """The "error" of a reply."""
        if isinstance(error, sqlalchemy.exc.TimeoutError):
            return {"message": str(error.args[0]), "layer": "acquire"}
        cause = getattr(error, "orig", None) or error
        return {"message": f"{type(cause).__name__}: {cause}".strip(), **self._connector.evidence(cause)}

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
            "timeouts": {layer: max(round(limit * 1000), 1) for layer, limit in seconds.items() if limit is not None},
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
    portable: list[tuple[str, str, float]] = []
    if "max_size" in file:
        portable += [("max_size", "pool_size", file["max_size"]), ("max_size", "max_overflow", 0)]
    if "acquire" in file.get("timeouts", {}):
        portable.append(("timeouts.acquire", "pool_timeout", file["timeouts"]["acquire"] / 1000))
    for key, name, value in portable:
        if name in settings:
            raise twins(key, f"settings.{name}")
        settings[name] = value
    return settings


def _create_engine(connector: Connector, database: Json, settings: Json, options: Json) -> Engine:
    if "hosts" in database:
        if "postgresql" not in connector.engines:
            raise UnsupportedError("hosts", f"{connector.name} takes one host")
        options = {**options, "host": ",".join(database["hosts"])}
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
