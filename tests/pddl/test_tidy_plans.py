"""The fast reader of tidy plan files agrees with the general one."""

from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_plannerbench.pddl.plans import Step, parse_plan
from pytest_plannerbench.pddl.plans.tidy import read_tidy

STAMPS = ["", "0: ", "1.5:", "-2e1: ", "1 : ", "x: ", "1. "]
CALLS = ["(a)", "(go b c)", "( go\tb )", "()", "(a) (b)", "(a", "(a ;b)", "(@planend)", "(-----waiting----)", "a b"]
ENDS = ["", " [2]", "[0.5]\r", " [2])", " [x]", " ; why", " "]
LINES = st.tuples(*map(st.sampled_from, (STAMPS, CALLS, ENDS))).map("".join) | st.sampled_from(["", "; cost: 2"])


@settings(derandomize=True, deadline=None, database=None, max_examples=600)
@given(st.lists(LINES, max_size=2))
def test_what_it_reads_is_what_the_general_reader_does(lines):
    text = "\n".join(lines)
    steps = read_tidy(text)
    if steps is not None:
        # An indented comment is not tidy.
        assert steps == parse_plan(text + "\n ;")


def test_it_reads_the_usual_files():
    assert read_tidy("(go a)\n(go a)\n; cost = 2\n") == [Step("go", ("a",))] * 2
    assert read_tidy("0: (go a) [2]\r\n3: (go a) [2]\r\n") == [Step("go", ("a",), time, 2) for time in (0, 3)]
    assert read_tidy("(go a)\n ;") is None
