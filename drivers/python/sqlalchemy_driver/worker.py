"""One application thread, with the connections that it holds."""

import queue
import threading
from dataclasses import dataclass

from sqlalchemy.engine import Connection, Transaction

from .pool import Pool
from .protocol import Channel, Json, RefusedError

OPERATIONS = ("acquire", "query", "begin", "commit", "rollback", "release", "abandon")
_LONGEST_VALUE = 256


@dataclass
class _Loan:
    connection: Connection
    transaction: Transaction | None = None


class Worker:
    def __init__(self, pool: Pool, channel: Channel) -> None:
        self._pool = pool
        self._channel = channel
        self._slots: dict[int, _Loan] = {}
        # The garbage collector would give these back to the pool.
        self._abandoned: list[_Loan] = []
        self._requests: queue.SimpleQueue[Json] = queue.SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def submit(self, request: Json) -> None:
        self._requests.put(request)

    def _serve(self) -> None:
        while True:
            request = self._requests.get()
            try:
                extra = self._perform(request)
            except RefusedError as refusal:
                self._channel.fail(request, refusal.describe())
            except Exception as error:  # Whatever the library raises is what the application would see.
                self._channel.fail(request, self._pool.describe(error))
            else:
                self._channel.succeed(request, extra)

    def _perform(self, request: Json) -> Json:
        operation, slot = request["op"], request["slot"]
        if operation == "acquire":
            connection = self._pool.engine.connect()
            self._slots[slot] = _Loan(connection)
            return self._pool.link_of(connection)
        loan = self._slots.get(slot)
        if loan is None:
            raise RefusedError(f"slot {slot} holds no connection")
        if operation == "query":
            return _query(loan, request["sql"])
        if operation == "begin":
            loan.transaction = loan.connection.begin()
        elif operation == "commit":
            if loan.transaction is None:
                raise RefusedError("no transaction is open")
            loan.transaction.commit()
            loan.transaction = None
        elif operation == "rollback":
            transaction, loan.transaction = loan.transaction, None
            if transaction is not None:
                transaction.rollback()
        elif operation == "release":
            self._slots.pop(slot).connection.close()
        else:
            self._abandoned.append(self._slots.pop(slot))
        return {}


def _query(loan: _Loan, sql: str) -> Json:
    if loan.transaction is not None:
        return _run(loan.connection, sql)
    # SQLAlchemy runs every statement in a transaction, so a lone one needs its commit.
    with loan.connection.begin():
        return _run(loan.connection, sql)


def _run(connection: Connection, sql: str) -> Json:
    # Without no_parameters, the connectors read "%" as a placeholder.
    result = connection.exec_driver_sql(sql, execution_options={"no_parameters": True})
    rows = result.fetchall() if result.returns_rows else []
    if not rows or not rows[0] or rows[0][0] is None:
        return {}
    value = rows[0][0]
    raw = bytes(value) if isinstance(value, bytes | memoryview) else str(value).encode()
    return {"value": raw[:_LONGEST_VALUE].decode(errors="ignore")}
