"""What a visitor's desk does when events come in an awkward order."""

import pytest

from demo.desk import Desk
from demo.forms import Request
from demo.runs import Run

pytestmark = pytest.mark.slow  # importing Gradio alone takes seconds


def request(answer):
    return Request("hear", {"media": "clip.wav", "answer": answer})


def two_steps(request):
    yield from (Run(progress="Reading"), Run(progress="Listening"), Run(error=request.values["answer"]))


def test_of_two_turns_in_the_queue_the_first_runs_the_latest_request_and_the_second_nothing():
    desk = Desk()
    desk.begin(request("First"))
    desk.begin(request("Second"))
    task = desk.take()
    assert desk.take() is None
    assert len(list(desk.work_on(task, two_steps))) == 2
    assert desk.task.run.error == "Second"


def test_a_replaced_task_ends_at_its_next_step_and_leaves_the_new_one_alone():
    desk = Desk()
    desk.begin(request("First"))
    working = desk.work_on(desk.take(), two_steps)
    next(working)
    desk.begin(request("Second"))
    assert list(working) == []
    assert desk.take().request.values["answer"] == "Second"


def test_after_a_lost_connection_the_same_check_can_be_asked_for_again():
    desk = Desk()
    desk.begin(request("Again"))
    working = desk.work_on(desk.take(), two_steps)
    next(working)
    working.close()
    desk.begin(request("Again"))
    assert desk.take().request.values["answer"] == "Again"
