"""Puts the pools of SQLAlchemy, Django and asyncpg under the poolchaos harness; see docs/driver-protocol.md."""
