"""The API, from inside `poolchaos test`."""

import json
import os
import subprocess
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pymysql
import pytest


def connect(**options):
    return pymysql.connect(
        host="db.test", user=os.environ["POOLCHAOS_USER"], password=os.environ["POOLCHAOS_PASSWORD"], **options
    )


def send(method, path, body=None):
    with closing(HTTPConnection(os.environ["POOLCHAOS_API"].removeprefix("http://"), timeout=60)) as connection:
        connection.request(method, path, body)
        response = connection.getresponse()
        return response.status, json.load(response)


def test_a_fault_is_in_force_by_the_answer(poolchaos):
    connection = connect(read_timeout=1)
    with poolchaos.fault("drop", name="the ünd/ cut") as drop:
        assert not drop.hit
        with pytest.raises(pymysql.OperationalError):
            connection.query("SELECT 1")
        assert drop.hit
    connect(connect_timeout=1).query("SELECT 1")


def test_a_fault_is_left_behind(poolchaos):
    assert poolchaos.fault("crash").name == "crash"


def test_it_has_healed_for_the_next_test(poolchaos):
    assert {fault["state"] for fault in poolchaos.faults()} == {"over"}
    connect().query("SELECT 1")


def test_a_fault_waits_for_its_statement(poolchaos):
    connection = connect(read_timeout=1)
    poolchaos.fault("drop", on={"sql": "select 2"})
    connection.query("SELECT 21, 'SELECT 2'")
    assert poolchaos.faults()[-1]["state"] == "waiting"
    with pytest.raises(pymysql.OperationalError):
        connection.query("/* tagged */ SELECT 2")


def test_both_views_name_one_connection(poolchaos):
    connection = connect(database="poolchaos")
    connection.query("CREATE TABLE notes (id INT)")
    connection.query("INSERT INTO notes VALUES (1)")
    view = poolchaos.connections()
    (own,) = [each for each in view["wire"] if each["port"] == connection._sock.getsockname()[1]]
    assert {"connection": own["connection"], "statement": None, "in_transaction": True} in view["servers"]["a"]


@pytest.mark.parametrize(
    ("body", "key"),
    [
        ('{"kind": "dorp"}', "kind"),
        ('{"kind": "drop", "for": 5}', "for"),
        ('{"kind": "drop", "fro": "5s"}', "fro"),
        ('{"kind": "drop", "server": "z"}', "server"),
        ('{"kind": "drop", "on": {"sql": "COMMIT", "nth": 0}}', "on.nth"),
        ('{"kind": "notify", "status": "down"}', "kind"),
        ('{"kind": "drop"', None),
        ("[]", None),
    ],
)
def test_a_bad_request_names_its_key_and_changes_nothing(poolchaos, body, key):
    before = poolchaos.faults()
    status, answer = send("POST", "/faults", body)
    assert (status, answer.get("key")) == (400, key)
    assert poolchaos.faults() == before


def test_only_a_known_fault_heals():
    assert send("DELETE", "/faults/nothing")[0] == 404


def test_200_at_once(poolchaos):
    with ThreadPoolExecutor(200) as threads:
        names = set(threads.map(lambda _: poolchaos.fault("drop").name, range(200)))
    assert len(names) == 200
    assert {fault["name"] for fault in poolchaos.faults() if fault["state"] == "in_force"} == names


def test_a_late_shape_has_only_its_own_delay(poolchaos):
    connection = connect(read_timeout=20)
    for _ in range(40):
        poolchaos.fault("shape", loss="100%").heal()
    with poolchaos.fault("shape", delay="100ms"):
        start = time.monotonic()
        connection.ping()
        assert time.monotonic() - start >= 0.2


def test_a_body_that_is_too_large_gets_an_error_in_json():
    request = urllib.request.Request(os.environ["POOLCHAOS_API"] + "/faults", data=b" " * 1_000_000)
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.urlopen(request, timeout=60)
    assert refusal.value.code == 413
    assert "64 KiB" in json.load(refusal.value)["error"]


def test_the_fault_command_uses_it(poolchaos):
    subprocess.run(["poolchaos", "fault", "add", "reset", "--on-sql", "COMMIT"], check=True, timeout=60)
    assert poolchaos.faults()[-1]["on"] == {"sql": "COMMIT"}
