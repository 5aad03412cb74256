"""Puts SQLAlchemy's QueuePool under the poolchaos harness; see docs/driver-protocol.md."""
