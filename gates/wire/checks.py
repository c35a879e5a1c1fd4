"""What the checks on a model or a table find: scores, parity and coverage."""

from dataclasses import asdict, dataclass

import msgspec

from gates.errors import InputError
from gates.limits import check_limit
from gates.parity import Parity
from gates.scoring import Score
from gates.tables import TruthTable, find_gaps
from gates.v1 import gates_pb2 as pb
from gates.wire.fields import as_dict, to_message

_LISTED_RULES = 100


@dataclass(frozen=True)
class Coverage:
    uncovered_rows: int  # that no rule covers
    uncovered: tuple[str, ...]  # the first such cases, as cubes such as `1-0`
    all_uncovered_listed: bool
    never_fire_count: int  # of rules that earlier ones cover
    never_fire: tuple[str, ...]  # the first of them, by their place in the file


def coverage_message(table: TruthTable) -> pb.Coverage:
    gaps = find_gaps(table)
    return pb.Coverage(
        uncovered_rows=str(gaps.rows),
        uncovered=gaps.cases,
        all_uncovered_listed=gaps.all_listed,
        never_fire_count=len(table.idle_rules),
        never_fire=table.idle_rules[:_LISTED_RULES],
    )


def coverage_of(message: pb.Coverage) -> Coverage:
    fields = as_dict(message) | {"uncovered_rows": int(message.uncovered_rows)}
    return msgspec.convert(fields, Coverage)


def score_message(score: Score, version: int) -> pb.ScoreResponse:
    tallies = {"seen": score.seen, "unseen": score.unseen, "overall": score.overall}
    parts = {name: asdict(tally) | {"accuracy": tally.accuracy} for name, tally in tallies.items()}
    return to_message(pb.ScoreResponse, score, version=version, **parts)


def check_parity_request(request: pb.CheckParityRequest) -> None:
    """Refuse a field that would change nothing, rather than let the caller think it did."""
    given = {field.name for field, _ in request.ListFields()}
    if ("table" in given) == ("models" in given):
        raise InputError("give either a table to train on, or models to run", "table")
    check_limit(len(request.models), 2, "models", "models")
    if "table" in given and "tolerance" in given:
        raise InputError("this is for models; in training the dtype sets it", "tolerance")
    if "models" in given and (idle := given & {"preset", "recipe", "seed"}):
        raise InputError("a model is already trained, so this does not apply", min(idle))


def parity_message(parity: Parity) -> pb.CheckParityResponse:
    return to_message(
        pb.CheckParityResponse,
        parity,
        passed=parity.passed,
        max_difference=parity.max_difference,
        summary=str(parity),
        differences=[{"quantity": q, "largest": d} for q, d in parity.differences.items()],
    )


def parity_of(message: pb.CheckParityResponse) -> Parity:
    fields = {"tolerance": None} | as_dict(message)
    fields["differences"] = {entry.quantity: entry.largest for entry in message.differences}
    fields["mismatches"] = [{"step": None, "layer": None} | as_dict(m) for m in message.mismatches]
    return msgspec.convert(fields, Parity)
