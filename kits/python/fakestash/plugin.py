"""The pytest plugin: a private server for each pytest process, and a verdict on each test."""

import shlex
import warnings
from collections.abc import Generator

import pytest

from fakestash._launch import FakestashError, Greeting, Process
from fakestash._server import Server, Since


class FindingWarning(UserWarning):
    """A test did something that will be slow or fail on Upstash."""


def pytest_addoption(parser: pytest.Parser) -> None:
    text = "flags for the fakestash server, such as --plan free --clock manual --strict"
    parser.addini("fakestash", text, type="args")
    parser.addoption("--fakestash", default="", metavar="FLAGS", help=text)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Set the variables before a conftest imports the application. Each xdist worker runs this too."""
    flags = [*early_config.getini("fakestash"), *shlex.split(early_config.known_args_namespace.fakestash)]
    try:
        process = Process(flags)
    except FakestashError as error:
        raise pytest.UsageError(str(error)) from None
    early_config.add_cleanup(process.stop)
    environment = pytest.MonkeyPatch()
    early_config.add_cleanup(environment.undo)
    for name in process.greeting["unset"]:
        environment.delenv(name)
    for name, value in process.greeting["env"].items():
        environment.setenv(name, value)
    early_config.pluginmanager.register(Kit(Server(process), process.greeting))


class Kit:
    def __init__(self, server: Server, greeting: Greeting) -> None:
        self._server = server
        self._greeting = greeting
        self._since: Since = "start"

    @pytest.fixture(scope="session")
    def fakestash(self) -> Server:
        """The server that the environment points at. Each xdist worker has its own."""
        return self._server

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "fakestash(allow=[], strict=None): how this test's findings are judged")

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._greeting["note"]:
            terminalreporter.write_line(self._greeting["note"])

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        yield
        self._judge(item)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        """Judge what the fixtures did last, and a test that failed, so that the next test is not blamed."""
        try:
            yield
        finally:
            self._judge(item)

    def _judge(self, item: pytest.Item) -> None:
        marker = item.get_closest_marker("fakestash")
        settings = marker.kwargs if marker else {}
        since = self._since
        self._since = self._server.mark()
        report = self._server.report(since=since, allow=settings.get("allow", ()))
        if report["clean"]:
            return
        text = f"Found by the test {item.nodeid}\n{report['text']}"
        if settings.get("strict", self._greeting["strict"]):
            pytest.fail(text, pytrace=False)
        warnings.warn_explicit(FindingWarning(text), None, str(item.path), (item.location[1] or 0) + 1)
