import pytest
from fakestash import Server


@pytest.fixture(autouse=True)
def _empty_database(fakestash: Server) -> None:
    fakestash.reset()
