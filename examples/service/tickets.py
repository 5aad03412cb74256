"""A ticket office with a database, a cache and a mail API. It sets no timeout, so it fails the gate."""

import os
import secrets
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import redis
import urllib3
from sqlalchemy import create_engine, text
from sqlalchemy.exc import SQLAlchemyError

database = create_engine(os.environ["DATABASE_URL"].replace("postgresql:", "postgresql+psycopg:", 1))
cache = redis.Redis.from_url(os.environ["CACHE_URL"])
mail = urllib3.PoolManager(retries=False)


def run(sql: str, **values: str) -> str:
    """Gives the first value of the first row, if there is one."""
    with database.begin() as connection:
        rows = connection.execute(text(sql), values)
        return str(rows.scalar() or "") if rows.returns_rows else ""


def migrate() -> None:
    run("CREATE TABLE sessions (id text, token text)")
    run("CREATE TABLE bookings (seat text)")


class Tickets(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path == "/health":
            self.reply(204)
        elif self.path == "/visits":
            with suppress(redis.RedisError):
                cache.incr("visits")
            self.reply(204)
        else:
            self.serve({})

    def do_POST(self) -> None:
        self.serve(dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())))

    def serve(self, form: dict[str, str]) -> None:
        try:
            self.log_in(form) if self.path == "/login" else self.serve_member(form)
        except (SQLAlchemyError, urllib3.exceptions.HTTPError):
            self.reply(503)

    def log_in(self, form: dict[str, str]) -> None:
        if form.get("password") != os.environ["OFFICE_PASSWORD"]:
            self.reply(401, "wrong password")
            return
        session = secrets.token_hex(8)
        run("INSERT INTO sessions VALUES (:id, :token)", id=session, token=secrets.token_hex(8))
        self.reply(303, headers={"Location": "/bookings", "Set-Cookie": f"session={session}; Path=/"})

    def serve_member(self, form: dict[str, str]) -> None:
        session = self.headers.get("Cookie", "").removeprefix("session=")
        token = run("SELECT token FROM sessions WHERE id = :id", id=session)
        if not token:
            self.reply(303, headers={"Location": "/login"})
        elif self.command == "GET":
            self.reply(200, f'<form method="post"><input type="hidden" name="token" value="{token}"></form>')
        elif form.get("token") != token:
            self.reply(403)
        else:
            run("INSERT INTO bookings VALUES (:seat)", seat=form["seat"])
            sent = mail.request("POST", os.environ["MAIL_URL"] + "/v1/messages", json={"seat": form["seat"]})
            self.reply(201 if sent.status == 202 else 502)

    def reply(self, status: int, page: str = "", headers: dict[str, str] | None = None) -> None:
        self.send_response_only(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(page.encode())


if sys.argv[1:] == ["migrate"]:
    migrate()
else:
    ThreadingHTTPServer(("", 8080), Tickets).serve_forever(poll_interval=60)
