"""A firewall forgets the pool's idle connection, and the next query is sent into the silence."""

import os
import time

from sqlalchemy import create_engine, text

FIREWALL_S = 350


def wait_after_a_quiet_spell(poolchaos, **pool_settings):
    url = os.environ["DATABASE_URL"].replace("mysql:", "mysql+pymysql:", 1)
    engine = create_engine(url, pool_pre_ping=True, **pool_settings)

    def query():
        with engine.connect() as connection:
            assert connection.scalar(text("SELECT 1")) == 1

    query()
    with poolchaos.fault("idle_kill", after=f"{FIREWALL_S}s") as firewall:
        time.sleep(600)
        assert firewall.hit
        start = time.monotonic()
        query()
        return time.monotonic() - start


def test_the_ping_itself_waits_fifteen_minutes(poolchaos):
    assert 15 * 60 < wait_after_a_quiet_spell(poolchaos) < 16 * 60


def test_recycling_before_the_firewall_cures_it(poolchaos):
    assert wait_after_a_quiet_spell(poolchaos, pool_recycle=FIREWALL_S - 50) < 1
