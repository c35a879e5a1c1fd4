"""Recent answers to one-row predictions.

A table has only so many rows, so they come again, and for a single row the forward pass is almost
all NumPy's fixed cost for each call. A version never changes, so an answer cannot go stale.
"""

from gates.v1 import gates_pb2 as pb
from gates_server.cache import Served

# Together these keep the answers within about 10 MiB.
_MAX_ANSWERS = 8192
_MAX_REQUEST_BYTES = 256
_MAX_OUTPUTS = 32

Question = tuple[int, bytes]


def question_of(request: pb.PredictRequest, served: Served) -> Question | None:
    """What decides the answer, or None if the answer is not one to keep."""
    one_row = (len(request.rows) or request.packed_rows.rows) == 1
    # Whoever names a backend wants to see that backend run.
    if not one_row or request.backend or len(served.outputs) > _MAX_OUTPUTS:
        return None
    asked = request.SerializeToString()
    return (served.version, asked) if len(asked) <= _MAX_REQUEST_BYTES else None


class RecentAnswers:
    """Emptied when full: unlike keeping an order of use, that needs no lock."""

    def __init__(self) -> None:
        self._answers: dict[Question, pb.PredictResponse] = {}

    def get(self, question: Question) -> pb.PredictResponse | None:
        return self._answers.get(question)

    def keep(self, question: Question, answer: pb.PredictResponse) -> None:
        if len(self._answers) >= _MAX_ANSWERS:
            self._answers.clear()
        self._answers[question] = answer
