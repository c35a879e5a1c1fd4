"""Rules that overlap or leave gaps."""

import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gates
from gates.tables import find_gaps
from tests.tables.helpers import columns, parse, refusal

RULES = """\
Rule,Member,Has coupon,Over 100,|,Discount,Free shipping,Comment
Loyal,Y,-,Y,|,Y,Y,since 2019
Coupon,,Y,,|,Y,N,
Small,Y,N,N,|,N,N,
Never,Y,Y,Y,|,N,N,ask sales
"""


def test_overlaps_must_agree_by_default():
    message = refusal(RULES)
    assert "line 2 (Loyal) and line 5 (Never) disagree on 'Discount' for the input '111'" in message
    assert "--hit-policy" in message


def test_first_and_collect():
    first, collect = (parse(RULES, hit_policy=policy) for policy in ("first", "collect"))
    assert first.inputs == ("Member", "Has coupon", "Over 100")
    assert columns(first) == columns(collect) == ["--110111", "--000101"]
    assert first.idle_rules == ("line 5 (Never)",)


def test_marks():
    text = "No.,Rain,Cold,Umbrella,Coat\n1,Y,Y,X,x\n2,Y,N,X,\n3,N,Y,,X\n4,N,N,,\n"
    assert "--marks" in refusal(text)
    assert columns(parse(text, marks=True)) == ["0011", "0101"]


def test_marks_leave_an_output_with_zeros_alone():
    assert columns(parse("a,|,y,z\n0,|,0,\n1,|,x,x\n", marks=True)) == ["0-", "01"]


@pytest.mark.parametrize("delimiter", ["\t", " ; "])
def test_names_with_spaces_survive_any_delimiter(delimiter):
    text = RULES.replace(",", delimiter)
    assert parse(text, hit_policy="first") == parse(RULES, hit_policy="first")


def test_a_rules_name_is_not_a_comment():
    text = RULES.replace("Loyal", "#1 loyal").replace("Coupon", "% off")
    assert parse(text, hit_policy="first") == parse(RULES, hit_policy="first")


def test_a_condition_that_is_not_boolean_is_never_dropped():
    text = "Rule,Tier,Late,|,Fee\n1,Gold,Y,|,N\n2,Plain,N,|,N\n"
    assert "column 'Tier': cannot read 'Gold'" in refusal(text)


def test_a_heading_among_the_rules_is_no_rule():
    text = RULES.replace("Loyal", "Members,,,,,,,\nLoyal")
    assert parse(text, hit_policy="first") == parse(RULES, hit_policy="first")


@pytest.mark.parametrize("unlisted", ["dont-care", "zero"])
def test_require_complete(unlisted):
    options = {"hit_policy": "first", "unlisted": unlisted, "require_complete": True}
    assert "no rule covers 2 cases, such as Member=0 Has coupon=0" in refusal(RULES, **options)
    assert parse(RULES + "Else,-,-,-,|,N,N,\n", **options).is_complete


def test_gaps_of_a_wide_table():
    table = parse(f"a,|,y\n{'0' * 70},|,1\n{'0' * 69}1,|,0\n{'1' * 70},|,0\n")
    gaps = find_gaps(table)
    assert (gaps.rows, gaps.cases) == (2**70 - 3, ("0" * 68 + "10",))


def matches(cube, row):
    return re.fullmatch(cube.replace("-", "."), row)


@given(
    st.lists(st.tuples(st.text("01-", min_size=4, max_size=4), st.sampled_from("01")), min_size=1),
    st.sampled_from(["unique", "first", "collect"]),
)
def test_policies_agree_with_trying_each_rule_on_each_row(rules, policy):
    text = "a,b,c,d,|,y\n" + "".join(",".join(f"{cube}|{bit}") + "\n" for cube, bit in rules)
    rows = ["".join(row) for row in itertools.product("01", repeat=4)]
    hits = [[n for n, (cube, _) in enumerate(rules) if matches(cube, row)] for row in rows]
    said = [[rules[n][1] for n in hit] or ["-"] for hit in hits]
    if policy == "unique" and any(len(set(bits)) > 1 for bits in said):
        assert "disagree" in refusal(text)
        return
    table = parse(text, hit_policy=policy)
    assert columns(table) == ["".join(max(s) if policy == "collect" else s[0] for s in said)]
    cases = find_gaps(table).cases
    assert [any(matches(case, row) for case in cases) for row in rows] == [not h for h in hits]
    if policy != "collect":
        idle = sorted(set(range(len(rules))) - {hit[0] for hit in hits if hit})
        assert table.idle_rules == tuple(f"line {n + 2}" for n in idle)


def test_a_rule_sheet_from_the_command_line(cli):
    (cli.folder / "rules.csv").write_text(RULES)
    shown = cli("show", "rules.csv", "--hit-policy", "first").stdout
    assert "No rule covers 2 of the 8 cases:\n  Member=0 Has coupon=0\n" in shown
    assert "1 rule never fires, being covered by earlier ones:\n  line 5 (Never)\n" in shown
    found = cli.json("show", "-", "--hit-policy=first", "--outputs=Discount", input=RULES)
    assert (found["outputs"], found["uncovered"], found["ones"]) == (["Discount"], ["00-"], [5])
    refused = cli("train", "rules.csv", "--hit-policy=first", "--require-complete", status=2)
    assert "rules.csv: the table is not complete" in refused.stderr


def test_a_column_may_open_with_a_dont_care_on_the_command_line(cli):
    assert cli.json("show", "x110")["dont_cares"] == [1]
    assert "0  0  |  -" in cli("show", "--", "-110").stdout


def test_keywords_override_options(tmp_path):
    (path := tmp_path / "rules.csv").write_text(RULES)
    options = gates.tables.ReadingOptions(hit_policy="first", outputs="Discount")
    assert columns(gates.read_table(path, options=options, unlisted="zero")) == ["00110111"]
