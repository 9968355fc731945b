"""`plannerbench calibrate`."""

import json

MODEL = "write(LONG); print('Cost 7\\nExpanded 30\\nScore 12.5')"


def references(course):
    return json.loads((course.root / "references.json").read_text())


def test_the_model_solution_then_earns_full_marks(course):
    course.references = None
    course.submit("model", MODEL)
    course.cli("calibrate", course.root)
    assert {question: tuple(cases["one"].values()) for question, cases in references(course).items()} == {
        "cost": (4, 0),
        "expansions": (30, 4),
        "score": (12.5, 0),
        "bare-cost": (7, 0),
        "bare-expansions": (30, 7),
        "bare-score": (12.5, 0),
    }
    assert [course.mark(question, MODEL) for question in references(course)] == [1] * 6


def test_other_questions_and_the_earlier_file_are_kept(course):
    printed = course.cli("calibrate", course.root, course.submit("other", MODEL), "--questions", "cost", "--optimal")
    assert "cost:one: cost 4, optimal (was cost 2)" in printed
    assert references(course)["expansions"] == course.references["expansions"]
    (earlier,) = course.sandbox.glob("earlier-references/*")
    assert json.loads(earlier.read_text()) == course.references


def test_a_model_solution_that_fails_writes_nothing(course):
    course.submit("model", "write(LONG)")
    assert "fails expansions:one (UNREPORTED" in course.cli("calibrate", course.root, code=2)
    assert references(course) == course.references


def test_a_misspelt_model_gets_its_nearest_match(course):
    course.submit("a-star", MODEL)
    assert "Did you mean 'a-star'?" in course.cli("calibrate", course.root, "astar", code=2)


def test_a_count_that_varies_between_runs_is_warned_of(course):
    course.only("bare-expansions", "bare-score")
    course.submit(
        "model",
        """
        open(os.environ['TRACE'], 'a').write('x')
        print('Score 5\\nExpanded', 10 + os.path.getsize(os.environ['TRACE']))
    """,
    )
    printed = course.cli("calibrate", course.root)
    assert "warning: bare-expansions:one: 'expansions' varies between runs (11, 12, 13)" in printed
    assert "warning: bare-score" not in printed
    assert references(course)["bare-expansions"]["one"]["benchmark"] == 13
