"""Small services, each with one planted flaw. Without --flawed, each is its own sound twin."""

import argparse
import base64
import contextlib
import os
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pymysql

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("service", nargs="?", help="without one, list each with the scenarios that bear on its flaw")
parser.add_argument("--flawed", action="store_true")
parser.add_argument("--timeout", type=float, default=10, help="of every wait, in seconds")
options = parser.parse_args()
FLAWED = options.flawed


class Pool:
    """It lends the connection that it got back last, and discards one after any error."""

    def __init__(self, *, bounds_logins=True, bounds_statements=True):
        self.idle = []
        self.places = threading.Semaphore(4)
        self.bounds_logins = bounds_logins
        self.bounds_statements = bounds_statements

    def connect(self):
        connection = pymysql.connect(
            host=os.environ["POOLCHAOS_HOST"],
            user=os.environ["POOLCHAOS_USER"],
            password=os.environ["POOLCHAOS_PASSWORD"],
            database=os.environ["POOLCHAOS_DATABASE"],
            autocommit=True,
            ssl_disabled=True,
            connect_timeout=options.timeout,
            read_timeout=options.timeout if self.bounds_logins else None,
        )
        set_timeout(connection, options.timeout if self.bounds_statements else None)
        return connection

    @contextlib.contextmanager
    def borrow(self):
        if not self.places.acquire(timeout=options.timeout):
            raise pymysql.OperationalError("the pool is exhausted")
        connection = None
        try:
            connection = self.idle.pop() if self.idle else self.connect()
            yield connection
        except pymysql.Error:
            self.after_error(connection)
            raise
        self.idle.append(connection)
        self.places.release()

    def after_error(self, connection):
        if connection and connection.open:
            connection.close()
        self.places.release()

    def run(self, sql, *values):
        with self.borrow() as connection, connection.cursor() as cursor:
            cursor.execute(sql, values)
            return cursor


def set_timeout(connection, seconds):
    connection._read_timeout = seconds


class StickyPool(Pool):
    """It keeps a connection whose server has turned read-only."""

    def after_error(self, connection):
        if connection and connection.open:
            self.idle.append(connection)
        self.places.release()


class Service:
    """The sound behaviour. A request gives its status, and any Location or body."""

    def __init__(self):
        self.pool = Pool()
        self.sessions = self.pool

    def note_visit(self):
        """What login middleware does."""
        with contextlib.suppress(pymysql.Error):
            self.sessions.run("UPDATE users SET visits = visits + 1 WHERE id = 1")

    def read(self):
        self.pool.run("SELECT COUNT(*) FROM orders")
        return 200, ""

    def report(self, seconds):
        self.pool.run("SELECT SLEEP(%s)", seconds)
        return 200, ""

    def store(self, tag):
        return self.pool.run("INSERT INTO orders (tag) VALUES (%s)", tag).lastrowid

    def write(self, tag):
        self.store(tag)
        return 200, ""

    def failed(self, _error):
        return 503, ""


class BlindRetry(Service):
    scenarios = "lost-commit-reply"

    def has(self, tag):
        return self.pool.run("SELECT 1 FROM orders WHERE tag = %s", tag).rowcount > 0

    def write(self, tag):
        try:
            self.store(tag)
        except pymysql.Error:
            if FLAWED or not self.has(tag):
                self.store(tag)
        return 200, ""


class RetryBehindLogin(BlindRetry):
    def write(self, tag):
        self.note_visit()
        return super().write(tag)


class RetryBehindRequestLog(BlindRetry):
    """An earlier write has the tag too."""

    def write(self, tag):
        with contextlib.suppress(pymysql.Error):
            self.pool.run("INSERT INTO request_log VALUES (%s)", tag)
        return super().write(tag)


class RetryOfEncodedTag(RetryBehindLogin):
    """The wire never shows the tag."""

    def has(self, tag):
        return self.pool.run("SELECT 1 FROM sealed_orders WHERE tag = %s", seal(tag)).rowcount > 0

    def store(self, tag):
        self.pool.run("INSERT INTO sealed_orders VALUES (%s)", seal(tag))


class RetryOfAFunction(RetryBehindLogin):
    """Its write looks like a read."""

    def store(self, tag):
        self.pool.run("SELECT place_order(%s) FROM users WHERE id = 1", tag)


def seal(tag):
    return base64.b64encode(tag.encode()).decode()


class SwallowedError(Service):
    scenarios = "promotion"

    def failed(self, error):
        return (200, "") if FLAWED else super().failed(error)


class ErrorInTheBody(Service):
    """Both twins answer an error with 200."""

    scenarios = "read-only-failover"

    def __init__(self):
        self.pool = StickyPool() if FLAWED else Pool()

    def failed(self, _error):
        return 200, '{"error": "try again"}'


class RedirectToError(ErrorInTheBody):
    def write(self, tag):
        return 303, f"/orders/{self.store(tag)}"

    def failed(self, _error):
        return 303, "/orders/new"


class Crash(Service):
    scenarios = "stalled-login lost-request"

    def failed(self, error):
        if FLAWED:
            print(f"fatal: {error}", flush=True)
            os._exit(70)
        return super().failed(error)


class Leak(Service):
    scenarios = "silent-drop freeze"

    def __init__(self):
        super().__init__()
        if FLAWED:
            self.pool.after_error = lambda _connection: None


class NoTimeoutBehindLogin(Service):
    """Its sessions have a pool of their own, with timeouts."""

    scenarios = "lost-request"

    def __init__(self):
        self.pool = Pool(bounds_statements=not FLAWED)
        self.sessions = Pool()

    def write(self, tag):
        self.note_visit()
        return super().write(tag)


class NoLoginTimeoutInSecondPool(NoTimeoutBehindLogin):
    scenarios = "stalled-login"

    def __init__(self):
        self.pool = Pool(bounds_logins=not FLAWED)
        self.sessions = Pool()


class NoTimeoutOnCommit(Service):
    scenarios = "mid-transaction lost-commit-reply"

    def write(self, tag):
        self.note_visit()
        with self.pool.borrow() as connection, connection.cursor() as cursor:
            connection.begin()
            cursor.execute("INSERT INTO orders (tag) VALUES (%s)", [tag])
            set_timeout(connection, None if FLAWED else options.timeout)
            connection.commit()
            set_timeout(connection, options.timeout)
        return 200, ""


class KeepaliveOfOneConnection(Service):
    """Requests that come one at a time only ever meet the connection that it keeps alive."""

    scenarios = "idle-kill"

    def __init__(self):
        self.pool = Pool(bounds_statements=False)
        threading.Thread(target=self.keep_alive, daemon=True).start()

    def keep_alive(self):
        while True:
            time.sleep(100)
            with contextlib.ExitStack() as held:
                for _ in range(1 if FLAWED else len(self.pool.idle)):
                    held.enter_context(self.pool.borrow()).ping(reconnect=False)


class BreakerThatNeverCloses(Service):
    scenarios = "long-outage"
    failures = 0
    last_failure = 0

    def write(self, tag):
        if self.failures >= 5 and (FLAWED or time.monotonic() < self.last_failure + 10):
            return 503, ""
        answer = super().write(tag)
        self.failures = 0
        return answer

    def failed(self, error):
        self.failures += 1
        self.last_failure = time.monotonic()
        return super().failed(error)


class ReportWithoutTimeout(Service):
    scenarios = "runaway-statement"

    def __init__(self):
        super().__init__()
        self.reports = Pool(bounds_statements=not FLAWED)

    def report(self, seconds):
        self.reports.run("SELECT SLEEP(%s)", seconds)
        return 200, ""


class StaleAddress(Service):
    """It looks the database's name up once."""

    scenarios = "dns-failover"

    def __init__(self):
        super().__init__()
        if FLAWED:
            os.environ["POOLCHAOS_HOST"] = socket.gethostbyname(os.environ["POOLCHAOS_HOST"])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        try:
            if self.command == "POST":
                status, text = service.write(query["tag"])
            else:
                status, text = service.report(query["seconds"]) if "seconds" in query else service.read()
        except pymysql.Error as error:
            status, text = service.failed(error)
        self.send_response_only(status)
        if status == 303:
            self.send_header("Location", text)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_POST(self):
        self.do_GET()


class Server(ThreadingHTTPServer):
    request_queue_size = 128


SERVICES = {name: each for name, each in globals().copy().items() if hasattr(each, "scenarios")}
if options.service:
    service = SERVICES[options.service]()
    Server(("127.0.0.1", 8080), Handler).serve_forever(poll_interval=60)
for name, each in SERVICES.items():
    print(name, each.scenarios)
