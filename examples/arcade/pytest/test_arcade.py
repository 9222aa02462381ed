from datetime import timedelta

import pytest
from arcade import SESSION_SECONDS, leaders, log_in, submit
from fakestash import Server
from redis import ResponseError


def test_the_best_scores_lead(fakestash: Server) -> None:
    submit(log_in("ann"), 10)
    submit(log_in("bob"), 30)
    assert leaders() == ["bob", "ann"]
    fakestash.assert_clean()


def test_a_failed_read_reaches_the_caller(fakestash: Server) -> None:
    fakestash.add_fault("ZREVRANGE", times=1, error="ERR boom")
    with pytest.raises(ResponseError, match="boom"):
        leaders()


def test_a_session_lasts_an_hour(fakestash: Server) -> None:
    session = log_in("cat")
    fakestash.fast_forward(SESSION_SECONDS * 1000 - 1)
    assert submit(session, 99) == "saved"
    fakestash.fast_forward(1)
    assert submit(session, 99) == "logged out"


def test_a_player_gets_three_scores_a_minute(fakestash: Server) -> None:
    session = log_in("cat")
    assert [submit(session, 99) for _ in range(4)] == ["saved", "saved", "saved", "too fast"]
    fakestash.fast_forward(timedelta(minutes=1))
    assert submit(session, 99) == "saved"
