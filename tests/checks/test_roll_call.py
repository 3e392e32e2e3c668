"""Properties of finding the base commit's tests again."""

from hypothesis import given
from hypothesis import strategies as st

from adwnb.checks.execution import Execution
from adwnb.checks.roll_call import absent, function_of
from adwnb.schema.checks import TestResult
from adwnb.schema.output import Output

FILES = ["a.py", "b.py"]
parts = st.sampled_from(FILES), st.sampled_from(["", "Case::"]), st.sampled_from("xyz")
ids = st.builds("{}::{}test_{}{}".format, *parts, st.sampled_from(["", "[1]", "[2]", "[a::b]", "[[0]]"]))
suites = st.sets(ids, min_size=1, max_size=8)
moves = st.sampled_from([None, {}])


def ran(tests, outcome="passed"):
    output = Output(command="pytest", exit_code=0, seconds=0, output="")
    return Execution(output=output, tests=[TestResult(id=test, outcome=outcome) for test in tests], can_select=True)


@given(suites, suites, moves)
def test_new_tests_are_free(old, new, renamed):
    assert absent(ran(old), old | new, FILES, renamed) == []


@given(suites, moves, st.sampled_from(["passed", "failed"]), st.data())
def test_any_lost_case_is_missed(old, renamed, outcome, data):
    lost = data.draw(st.sampled_from(sorted(old)))
    assert absent(ran(old, outcome), old - {lost} | {"a.py::test_other"}, FILES, renamed) == [function_of(lost)]


@given(suites)
def test_a_move_counts_only_where_moves_are_allowed(old):
    moved = {f"unit/{test}" for test in old}
    assert absent(ran(old), moved, FILES, {}) == []
    assert absent(ran(old), moved, FILES) == sorted({*map(function_of, old)})


@given(suites, st.data())
def test_one_moved_test_stands_for_only_one(old, data):
    lost = data.draw(st.sampled_from(sorted(old)))
    assert len(absent(ran(old), {f"unit/{test}" for test in old - {lost}}, FILES, {})) == 1


@given(suites)
def test_parameter_ids_may_change(old):
    assert absent(ran(old), {test.replace("[", "[new-") for test in old}, FILES) == []


@given(suites)
def test_a_renamed_test_is_found_only_by_its_new_name(old):
    now = {test.replace("test_x", "test_w") for test in old}
    assert absent(ran(old), now, FILES, {"test_x": "test_w"}) == []
    assert bool(absent(ran(old), now, FILES, {})) == (now != old)


@given(suites, moves)
def test_skipped_tests_are_not_missed(old, renamed):
    assert absent(ran(old, "skipped"), set(), FILES, renamed) == []
