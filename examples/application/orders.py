"""A small web service on SQLAlchemy's pool. As it is, it fails the gate."""

import argparse
import os
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from sqlalchemy import create_engine, text
from sqlalchemy.exc import SQLAlchemyError

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--timeouts", action="store_true", help="bound every wait, and renew connections")
parser.add_argument("--retry", action="store_true", help="try a failed POST again, which may store it twice")
options = parser.parse_args()

TIMEOUTS = {
    "pool_timeout": 10,
    "pool_recycle": 30,
    "connect_args": {"connect_timeout": 5, "read_timeout": 15, "write_timeout": 15},
}
# Loading certificates for each connection would take most of the warp clock's time.
url = os.environ["DATABASE_URL"].replace("mysql:", "mysql+pymysql:", 1) + "?ssl_disabled=true"
engine = create_engine(url, **(TIMEOUTS if options.timeouts else {}))


def run(sql: str, values: dict[str, str]) -> None:
    with engine.begin() as connection:
        connection.execute(text(sql), values)


def add_order(values: dict[str, str]) -> None:
    try:
        run("INSERT INTO orders VALUES (:reference)", values)
    except SQLAlchemyError:
        if not options.retry:
            raise
        run("INSERT INTO orders VALUES (:reference)", values)


class Orders(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        sql = "SELECT SLEEP(:seconds)" if self.path.startswith("/report") else "SELECT COUNT(*) FROM orders"
        self.answer(lambda values: run(sql, values))

    def do_POST(self) -> None:
        self.answer(add_order)

    def answer(self, work: Callable[[dict[str, str]], None]) -> None:
        try:
            work(dict(parse_qsl(urlsplit(self.path).query)))
            self.send_response_only(204)
        except SQLAlchemyError:
            self.send_response_only(503)
        self.end_headers()


class Server(ThreadingHTTPServer):
    request_queue_size = 128


run("CREATE TABLE IF NOT EXISTS orders (reference VARCHAR(200))", {})
Server(("127.0.0.1", 8080), Orders).serve_forever(poll_interval=60)
