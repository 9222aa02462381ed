"""The Upstash host in this file is made up, and only ever compared as text."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone
from http.client import HTTPConnection

import pytest
from fakestash import FakestashError, Server, start
from redis import Redis, RedisError

pytest_plugins = ["pytester"]


@pytest.fixture
def redis(fakestash: Server) -> Redis:
    fakestash.reset()
    return Redis.from_url(fakestash.env["REDIS_URL"], retry=None)


def test_options_become_flags() -> None:
    with start(plan="free", clock="manual", limit={"key_size": 4}, eviction=True, tls=False, memory=None) as server:
        assert server.plan()["name"] == "free"
        assert server.limits()["keySize"] == 4
        assert server.set_time(1000)["ms"] == 1000
        server.set_time(datetime(2030, 1, 1, tzinfo=timezone.utc))
        server.fast_forward(1500)
        assert server.time()["time"] == "2030-01-01T00:00:01.5Z"
        assert server.health() == {"status": "ok"}
    server.stop()
    with pytest.raises(FakestashError, match="no answer"):
        server.health()
    with pytest.raises(FakestashError, match='unknown plan "gold"'):
        start(plan="gold")


@pytest.mark.fakestash(allow="reload-stall")
def test_a_stall(fakestash: Server, redis: Redis) -> None:
    fakestash.fill("big", 100, type="list")
    fakestash.evict("big")
    fakestash.hold("big")
    with ThreadPoolExecutor() as pool:
        stalled = pool.submit(redis.llen, "big")
        fakestash.await_waiters("big", 1, timeout_ms=30_000)
        locks = fakestash.locks()
        fakestash.release("big")
    assert any(lock.get("held") for lock in locks)
    assert stalled.result() == 100


def test_faults_and_outages(fakestash: Server, redis: Redis) -> None:
    fault = fakestash.add_fault("GET", error="ERR boom")
    fakestash.add_fault("SET", delay_ms=1)
    with pytest.raises(RedisError, match="boom"):
        redis.get("a")
    assert fakestash.fault(fault["id"])["hits"] == 1
    fakestash.remove_fault(fault["id"])
    assert len(fakestash.faults()) == 1
    fakestash.remove_faults()
    assert fakestash.faults() == []
    fakestash.start_outage()
    with pytest.raises(RedisError):
        redis.get("a")
    fakestash.end_outage()
    fakestash.restart()
    assert redis.get("a") is None


@pytest.mark.fakestash(allow="keys")
def test_plans_usage_and_the_report(fakestash: Server, redis: Redis) -> None:
    redis.keys("a")
    with pytest.raises(AssertionError, match="1 finding"):
        fakestash.assert_clean()
    fakestash.assert_clean(allow="keys:a")
    fakestash.assert_clean(since=fakestash.mark())
    assert fakestash.set_plan("free")["name"] == "free"
    assert fakestash.set_limits(request_size="1KiB")["requestSize"] == 1024
    fakestash.set_usage(commands=7)
    assert fakestash.usage()["commands"] == 7
    with pytest.raises(FakestashError, match="no hold"):
        fakestash.release("a")


def test_the_server_stops_when_its_parent_is_killed() -> None:
    program = "import fakestash, os; s = fakestash.start(); print(s.url, flush=True); os.kill(os.getpid(), 9)"
    url = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert url.startswith("http://127.0.0.1:")
    for _ in range(3000):
        try:
            HTTPConnection(url.strip().removeprefix("http://")).connect()
        except ConnectionError:
            return
        time.sleep(0.01)
    pytest.fail("the server still listens")


def test_the_command_is_installed() -> None:
    assert subprocess.check_output(["fakestash", "--version"], text=True).startswith("fakestash ")


def test_each_worker_has_a_server_before_its_conftest(pytester: pytest.Pytester) -> None:
    (pytester.path / ".env").write_text("CACHE=rediss://default:secret@made-up.upstash.io")
    pytester.makeconftest("import os; os.environ['SEEN'] = os.environ['CACHE']")
    pytester.makepyfile("""
        import os, redis
        def test_alone(fakestash):
            assert os.environ["SEEN"] == fakestash.env["REDIS_URL"]
            assert redis.from_url(fakestash.env["REDIS_URL"]).incr("visits") == 1
    """)
    result = pytester.runpytest_subprocess("-n2", "--dist=each")
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["*redirected to this server: CACHE"])


@pytest.mark.parametrize("strict", [False, True])
def test_a_finding_names_its_test(pytester: pytest.Pytester, strict: bool) -> None:
    pytester.makepyfile("""
        import os, pytest, redis
        client = redis.from_url(os.environ["REDIS_URL"])
        def test_culprit(): client.keys("*")
        def test_bystander(): client.keys("fine")
        @pytest.mark.fakestash(allow=["keys"])
        def test_allowed(): client.keys("*")
    """)
    result = pytester.runpytest_subprocess(f"--fakestash=--allow keys:fine --strict={strict}")
    result.assert_outcomes(passed=3 - strict, failed=strict, warnings=1 - strict)
    result.stdout.fnmatch_lines(["*Found by the test *::test_culprit", "*1 finding*"])


def test_a_bad_flag_is_a_usage_error(pytester: pytest.Pytester) -> None:
    result = pytester.runpytest_subprocess("--fakestash=--plan gold")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(['*unknown plan "gold"*'])
