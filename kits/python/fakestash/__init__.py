"""A local Redis server that behaves like Upstash Redis, and a pytest plugin for it."""

from fakestash._answers import Cost, Fault, Finding, Lock, Report, Time, Usage
from fakestash._launch import FakestashError
from fakestash._server import Server, start

__all__ = ["Cost", "FakestashError", "Fault", "Finding", "Lock", "Report", "Server", "Time", "Usage", "start"]
