"""What a visitor's session does when events come in an awkward order."""

import pytest

from demo.forms import Request
from demo.runs import Run, Session

pytestmark = pytest.mark.slow  # importing Gradio alone takes seconds


def request(answer):
    return Request("hear", {"media": "clip.wav", "answer": answer})


def two_steps(request):
    yield from (Run(progress="Reading"), Run(progress="Listening"), Run(error=request.values["answer"]))


def test_of_two_turns_in_the_queue_the_first_runs_the_latest_request_and_the_second_nothing():
    session = Session()
    session.begin(request("First"))
    session.begin(request("Second"))
    assert len(list(session.work(two_steps))) == 3
    assert list(session.work(two_steps)) == []
    assert session.task.run.error == "Second"


def test_a_replaced_task_ends_at_its_next_step_and_leaves_the_new_one_alone():
    session = Session()
    session.begin(request("First"))
    working = session.work(two_steps)
    next(working)
    session.begin(request("Second"))
    assert list(working) == []
    assert list(session.work(two_steps))[-1].run.error == "Second"


def test_after_a_lost_connection_the_same_check_can_be_asked_for_again():
    session = Session()
    session.begin(request("Again"))
    working = session.work(two_steps)
    next(working)
    working.close()
    session.begin(request("Again"))
    assert list(session.work(two_steps))[-1].run.error == "Again"
