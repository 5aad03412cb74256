"""What differs between the DB-API connectors. Each imports its library only when it is chosen."""

import inspect
import re
import socket
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from importlib import import_module
from typing import Any

from .library import lasted
from .protocol import Json, RefusedError, UnsupportedError, twins, unknown_name

# The address, the account and TLS come from the scenario.
_LAB_PREFIXES = (
    *("host", "port", "db", "database", "service", "unix_socket", "read_default"),
    *("user", "pass", "oauth", "scram", "ssl"),
)

# libpq before 17, and psycopg, raise a shorter connect_timeout to this.
_SHORTEST_LIBPQ_CONNECT_S = 2


class Connector(ABC):
    name: str
    scheme: str
    engines: tuple[str, ...]

    def __init__(self, module: str = "") -> None:
        self.library: Any = import_module(module or self.name)

    def host_in(self, database: Json) -> str:
        if "hosts" in database and "postgresql" not in self.engines:
            raise UnsupportedError("hosts", f"{self.name} takes one host")
        return ",".join(database.get("hosts", [database["host"]]))

    def options(self, connection: Json, timeouts: Json) -> Json:
        """The checked arguments for connect(), with the portable timeouts under their native names."""
        for name in connection:
            if name.startswith(_LAB_PREFIXES) and name in self._known_names():
                raise RefusedError(
                    f"connection.{name} cannot be set: the address, the account and TLS come from the scenario"
                )
            if name not in self._known_names():
                raise unknown_name(self.name, name, self._known_names())
        options = dict(connection)
        for layer in ("connect", "socket"):
            if layer in timeouts:
                for name, value in self._native(layer, timeouts[layer]).items():
                    if name in options:
                        raise twins(f"timeouts.{layer}", f"connection.{name}")
                    options[name] = value
        self._check_values(options)
        return options

    def link_of(self, connection: Any) -> Json:
        borrowed = socket.socket(fileno=self._descriptor(connection))
        try:
            return {"port": borrowed.getsockname()[1], "peer": borrowed.getpeername()[0]}
        except OSError:
            return {}  # It is broken already, and the library should be the one to find that out.
        finally:
            borrowed.detach()

    @abstractmethod
    def versions(self) -> Json: ...

    @abstractmethod
    def tls_options(self, *, required: bool) -> Json: ...

    @abstractmethod
    def timeouts(self, options: Json, warnings: list[str]) -> dict[str, float | None]:
        """The seconds in force for each layer."""

    @abstractmethod
    def evidence(self, error: BaseException, elapsed_s: float) -> Json:
        """The code, sqlstate and layer that an error of the library shows."""

    @abstractmethod
    def _known_names(self) -> Collection[str]: ...

    @abstractmethod
    def _native(self, layer: str, milliseconds: int) -> Json: ...

    @abstractmethod
    def _check_values(self, options: Json) -> None:
        """Refuses now what would otherwise fail every connect, and look like an outage."""

    @abstractmethod
    def _descriptor(self, connection: Any) -> int: ...


class PyMySql(Connector):
    name = "pymysql"
    scheme = "mysql+pymysql"
    engines = ("mariadb", "mysql")

    def versions(self) -> Json:
        # Its __version__ is that of mysqlclient, which it imitates.
        return {"pymysql": ".".join(str(part) for part in self.library.VERSION[:3])}

    def tls_options(self, *, required: bool) -> Json:
        if required:
            return {"ssl": {"check_hostname": False}}
        return {"ssl_disabled": True} if "ssl_disabled" in self._known_names() else {}

    def timeouts(self, options: Json, warnings: list[str]) -> dict[str, float | None]:
        unconnected = self._unconnected(options)
        if options.get("read_timeout") != options.get("write_timeout"):
            warnings.append("read_timeout and write_timeout differ; the socket timeout is judged against read_timeout")
        return {"connect": unconnected.connect_timeout, "socket": options.get("read_timeout")}

    def evidence(self, error: BaseException, elapsed_s: float) -> Json:
        found: Json = {}
        if isinstance(error, self.library.MySQLError) and error.args and isinstance(error.args[0], int):
            found["code"] = error.args[0]
        if sqlstate := getattr(error, "sqlstate", None):
            found["sqlstate"] = sqlstate
        # The kernel's ETIMEDOUT is a TimeoutError too, but has a number.
        cause = error.__context__
        if isinstance(cause, TimeoutError) and cause.errno is None:
            callers = {frame.f_code.co_name for frame, _ in traceback.walk_tb(cause.__traceback__)}
            found["layer"] = "connect" if "create_connection" in callers else "socket"
        return found

    def _known_names(self) -> Collection[str]:
        return inspect.signature(self.library.connections.Connection).parameters.keys() - {"defer_connect"}

    def _native(self, layer: str, milliseconds: int) -> Json:
        names = ["connect_timeout"] if layer == "connect" else ["read_timeout", "write_timeout"]
        return dict.fromkeys(names, milliseconds / 1000)

    def _check_values(self, options: Json) -> None:
        for name, value in options.items():
            try:
                self._unconnected({name: value})
            except Exception as error:
                raise RefusedError(f"pymysql refuses {name} = {value!r}: {error}") from error

    def _unconnected(self, options: Json) -> Any:
        return self.library.connect(**options, **self.tls_options(required=False), defer_connect=True)

    def _descriptor(self, connection: Any) -> int:
        return int(connection._sock.fileno())


class MysqlClient(Connector):
    name = "mysqlclient"
    scheme = "mysql+mysqldb"
    engines = ("mariadb", "mysql")
    _LIMITS = ("connect_timeout", "read_timeout", "write_timeout")

    def __init__(self) -> None:
        super().__init__("MySQLdb")
        self._in_force: dict[str, float | None] = {}

    def versions(self) -> Json:
        own = ".".join(str(part) for part in self.library.version_info[:3])
        return {"mysqlclient": own, "client library": self.library.get_client_info()}

    def tls_options(self, *, required: bool) -> Json:
        return {"ssl_mode": "REQUIRED" if required else "DISABLED"}

    def timeouts(self, options: Json, warnings: list[str]) -> dict[str, float | None]:
        self._in_force = {
            "connect": options.get("connect_timeout") or None,
            "socket": options.get("read_timeout") or None,
        }
        return self._in_force

    def evidence(self, error: BaseException, elapsed_s: float) -> Json:
        if not isinstance(error, self.library.MySQLError) or not error.args or not isinstance(error.args[0], int):
            return {}
        found: Json = {"code": error.args[0]}
        # The C library has the same errors for its own timers and for the kernel's.
        layer = "connect" if re.search("Can't connect|system error", str(error)) else "socket"
        if found["code"] in (2002, 2003, 2006, 2013, 2026) and lasted(self._in_force[layer], elapsed_s):
            found["layer"] = layer
        return found

    def _known_names(self) -> Collection[str]:
        # Its connect() takes any name, and leaves them to C.
        return [*self._LIMITS, "charset", "collation", "compress", "init_command", "multi_statements", "sql_mode"]

    def _native(self, layer: str, milliseconds: int) -> Json:
        if milliseconds % 1000:
            raise UnsupportedError(f"this timeouts.{layer}", "mysqlclient takes whole seconds")
        return dict.fromkeys(self._LIMITS[:1] if layer == "connect" else self._LIMITS[1:], milliseconds // 1000)

    def _check_values(self, options: Json) -> None:
        for name in self._LIMITS:
            if type(options.get(name, 0)) is not int:
                raise RefusedError(f"connection.{name} must be a whole number")

    def _descriptor(self, connection: Any) -> int:
        return int(connection.fileno())


class _Libpq(Connector):
    engines = ("postgresql",)

    def tls_options(self, *, required: bool) -> Json:
        return {"sslmode": "require" if required else "disable"}

    def timeouts(self, options: Json, warnings: list[str]) -> dict[str, float | None]:
        asked = int(options.get("connect_timeout") or 0)
        used = self._connect_timeout(asked)
        if "connect_timeout" in options and used != (asked if asked > 0 else None):
            warnings.append(f"connect_timeout is {used}, not {asked}")
        return {"connect": used}

    def evidence(self, error: BaseException, elapsed_s: float) -> Json:
        if sqlstate := getattr(error, "sqlstate", None) or getattr(error, "pgcode", None):
            return {"sqlstate": sqlstate}
        # There is a line for each address tried. The kernel's words are "Connection timed out".
        return {"layer": "connect"} if str(error).rstrip().endswith("timeout expired") else {}

    def _native(self, layer: str, milliseconds: int) -> Json:
        if layer == "socket":
            raise UnsupportedError("timeouts.socket", "libpq has no read timeout; see tcp_user_timeout and keepalives")
        if milliseconds % 1000 or milliseconds < _SHORTEST_LIBPQ_CONNECT_S * 1000:
            raise UnsupportedError("this timeouts.connect", f"{self.name} takes whole seconds, and at least 2")
        return {"connect_timeout": milliseconds // 1000}

    def _check_values(self, options: Json) -> None:
        for name, value in options.items():
            numeric = name.startswith("keepalives") or name in ("connect_timeout", "tcp_user_timeout")
            if numeric and not str(value).removeprefix("-").isdecimal():
                raise RefusedError(f"connection.{name} must be a whole number")

    def _descriptor(self, connection: Any) -> int:
        return int(connection.fileno())

    @abstractmethod
    def _connect_timeout(self, asked: int) -> int | None: ...


class Psycopg(_Libpq):
    name = "psycopg"
    scheme = "postgresql+psycopg"

    def versions(self) -> Json:
        return {"psycopg": self.library.__version__, "libpq": _libpq_version(self.library.pq.version())}

    def _known_names(self) -> Collection[str]:
        keywords = {option.keyword.decode() for option in self.library.pq.Conninfo.get_defaults()}
        return keywords | {"autocommit", "prepare_threshold"}

    def _connect_timeout(self, asked: int) -> int | None:
        # Newer versions have a floor, and a limit even when none is asked for.
        if rule := getattr(self.library.conninfo, "timeout_from_conninfo", None):
            return int(rule({"connect_timeout": asked}))
        return asked if asked > 0 else None


class Psycopg2(_Libpq):
    name = "psycopg2"
    scheme = "postgresql+psycopg2"

    def versions(self) -> Json:
        return {
            "psycopg2-binary": self.library.__version__.split()[0],
            "libpq": _libpq_version(self.library.extensions.libpq_version()),
        }

    def _known_names(self) -> Collection[str]:
        return self._keywords

    def options(self, connection: Json, timeouts: Json) -> Json:
        # psycopg2 cannot list libpq's keywords, but it can try one.
        usual = ["connect_timeout", "keepalives_count", "keepalives_idle", "keepalives_interval", "tcp_user_timeout"]
        self._keywords = [name for name in [*usual, *connection] if self._parses(name)]
        return super().options(connection, timeouts)

    def _parses(self, name: str) -> bool:
        try:
            return name in self.library.extensions.parse_dsn(f"{name}=1")
        except self.library.ProgrammingError:
            return False

    def _connect_timeout(self, asked: int) -> int | None:
        has_floor = self.library.extensions.libpq_version() < 17_00_00
        return None if asked <= 0 else max(asked, _SHORTEST_LIBPQ_CONNECT_S if has_floor else 1)


def _libpq_version(number: int) -> str:
    return f"{number // 10000}.{number % 10000}"


CONNECTORS: dict[str, Callable[[], Connector]] = {
    "pymysql": PyMySql,
    "mysqlclient": MysqlClient,
    "psycopg": Psycopg,
    "psycopg2": Psycopg2,
}
