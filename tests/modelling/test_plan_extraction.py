"""What counts as the plan in a written answer."""

import json
from pathlib import Path
from random import Random

import pytest

from pytest_plannerbench.modelling.plan_verdicts import judge_answer
from pytest_plannerbench.pddl import parse_domain, parse_problem, read_domain, read_problem

DOMAIN = read_domain(Path(__file__).parents[2] / "docs/examples/modelling/domains/library.pddl")
PROBLEM = parse_problem(
    """(define (problem p) (:domain library) (:objects atlas novel - book upper lower - shelf r - reader)
       (:init (on atlas upper) (on novel upper) (browsing r)) (:goal (and (on atlas lower) (on novel lower))))""",
    DOMAIN,
)
PLAN = ["(borrow r atlas upper)", "(return r atlas lower)", "(borrow r novel upper)", "(return r novel lower)"]
WRONG = [PLAN[0], PLAN[2], PLAN[1], PLAN[3]]


def each(form, steps, separator="\n"):
    """The steps in a form, which may use their number `n`, the `step`, its `bare` words and its `call`."""
    lines = []
    for number, step in enumerate(steps, 1):
        name, *arguments = step.strip("()").split()
        lines.append(form.format(n=number, step=step, bare=step.strip("()"), call=f"{name}({', '.join(arguments)})"))
    return separator.join(lines)


def headed(words, steps):
    return "\n".join(f"{word} {step}" for word, step in zip(words, steps, strict=False))


def as_lists(steps):
    return [step.strip("()").split() for step in steps]


def as_objects(steps, name="action", arguments="args"):
    return [{name: words[0], arguments: words[1:]} for words in as_lists(steps)]


LAYOUTS = {
    "plain": lambda steps: each("{step}", steps),
    "upper case": lambda steps: each("{step}", steps, "\r\n").upper(),
    "spaced": lambda steps: each("{step}", steps, "\n\n"),
    "one line": lambda steps: " ".join(steps),
    "arrows": lambda steps: " -> ".join(steps),
    "fence": lambda steps: f"```pddl\n; the plan\n{each('{step} ; step {n}', steps)}\n```",
    "inline fence": lambda steps: f"```{' '.join(steps)}```",
    "numbers": lambda steps: each("{n}. {step}", steps),
    "stamps": lambda steps: each("{n}: {step}", steps),
    "bullets": lambda steps: each("- `{step}`", steps),
    "bold": lambda steps: each("**Step {n}:** **{step}**", steps, "\n\n"),
    "remarks": lambda steps: each("{n}) {step} - this (as we know) is needed", steps),
    "effects": lambda steps: each("{n}. {step}\n   - Effect: (has r atlas)\n   - (browsing r)", steps),
    "labels": lambda steps: each("{n}. Move the book: {step}", steps),
    "actions and states": lambda steps: each("Action: {step}\nState: (on atlas upper), (browsing r)", steps, "\n\n"),
    "headings": lambda steps: each("{n}. **Move it**:\n   ```\n   {step}\n   ```", steps, "\n\n"),
    "phases": lambda steps: each("### Phase {n}: a book\n{step}", steps, "\n\n"),
    "then": lambda steps: each("```\n{step}\n```", steps, "\nThen we go on:\n"),
    "wrapped": lambda steps: f"(define (plan mine)\n (:plan\n{each('  {step}', steps)}))",
    "tags": lambda steps: f"[PLAN]\n{each('{step}', steps)}\n[PLAN END]",
    "json": lambda steps: '{"plan": [\n' + each('  "{step}"', steps, ",\n") + "\n]}",
    "table": lambda steps: "| Step | Action |\n|---|---|\n" + each("| {n} | {step} |", steps),
    "table of states": lambda steps: each("| {n} | `{step}` | (has r atlas), (browsing r) |", steps),
    "json objects": lambda steps: f"The plan (in JSON): {json.dumps(as_objects(steps))}",
    "json names": lambda steps: f"```json\n{json.dumps(as_objects(steps, 'name', 'parameters'), indent=2)}\n```",
    "json lines": lambda steps: "\n".join(map(json.dumps, as_objects(steps))),
    "json comments": lambda steps: "[" + "".join(f"{json.dumps(step)}, // so\n" for step in as_objects(steps)) + "]",
    "json lists": lambda steps: json.dumps(as_lists(steps), indent=2),
    "json with more": lambda steps: json.dumps({"why": f"First {PLAN[0]}.", "plan": steps, "end": ["(browsing r)"]}),
    "json with a draft": lambda steps: json.dumps({"draft": WRONG[2:], "final_plan": as_objects(steps)}),
    "tool call": lambda steps: json.dumps({"name": "submit", "arguments": {"plan": steps}}),
    "states in json": lambda steps: each('{step} ; {{"last": "borrow"}}', steps),
    "python": lambda steps: f"plan = {as_objects(steps)}",
    "tuples": lambda steps: "\n".join(f"{tuple(words)}," for words in as_lists(steps)),
    "italics": lambda steps: each("_{step}_", steps),
    "numbers in one line": lambda steps: each("{n}. {step}", steps, " "),
    "short headings": lambda steps: each("{n}. **Move atlas**\n   {step}", steps),
    "glosses": lambda steps: each("{n}. {step} (costs one unit)", steps),
    "typographic": lambda steps: each("{step}", steps).replace(" ", "\N{NO-BREAK SPACE}"),
    "escaped": lambda steps: each("{step}", steps, "\\n"),
    "tight fence": lambda steps: f"```pddl {each('{step}', steps)}```",
    "begun in a sentence": lambda steps: f"The plan is {each('{step}', steps)}",
    "calls": lambda steps: each("{n}. {call}", steps),
    "bare": lambda steps: each("{n}. {bare}", steps),
    "bare with commas": lambda steps: each("{bare}", steps, ", "),
    "bare with semicolons": lambda steps: each("{bare};", steps, " "),
    "bare with arrows": lambda steps: each("{bare}", steps, " -> "),
    "bare with then": lambda steps: each("{bare}", steps, ", then ") + ".",
    "line breaks": lambda steps: each("{step}", steps, "<br />"),
    "elements": lambda steps: "<plan>\n" + each('<step n="{n}">{step}</step>', steps) + "\n</plan>",
    "roman numerals": lambda steps: headed(["I.", "II.", "III.", "IV.", "V."], steps),
    "ordinals": lambda steps: headed(["First,", "Second,", "Third,", "Fourth,", "Lastly,"], steps),
    "markdown escapes": lambda steps: each("{n}\\. {step}", steps),
}
AFTERWORDS = [
    "",
    "This plan (which is optimal) reaches the goal (on atlas lower).",
    "(This is the shortest one.)",
    "At the end these hold:\n- (on atlas lower)\n- (on novel lower)",
    "The state is then:\n```\n(on atlas lower)\n(on novel lower)\n```",
    "Each line has the form: (ACTION_NAME OBJECTS)",
    f"{PLAN[3]} is what reaches the goal.",
    f"The key step is:\n```\n{PLAN[3]}\n```",
    f"Explanation:\n- `{PLAN[0]}` takes the atlas.\n- `{PLAN[3]}` ends it.",
    "(4 steps in total)",
    "Key steps: return r atlas lower, return r novel lower.",
    "Goal: on atlas lower, on novel lower",
    "The plan uses these actions: borrow, return",
    "Pattern:\nborrow -> return -> borrow -> return",
    "Summary:\nborrow r atlas from upper, return r atlas lower, borrow r novel upper, return r novel lower.",
    "The last two steps of the plan: borrow r novel upper, return r novel lower.",
    f"Check:\n{PLAN[0]} -> (has r atlas) -> {PLAN[1]} -> (on atlas lower)",
    "Two remarks. First, the plan is optimal.\nSecond, (borrow r novel lower) would fail.",
    "Lastly, (on novel lower) holds.",
    "Notes:\ni. It is short.\nii. (borrow r novel lower) is not possible at first.",
    "Actions used:\n- borrow\n- return",
    "Where:\n- (borrow x y z): x takes y\n- (return x y z): x puts it back",
    "Explanation:\n- Take atlas\n- Move novel",
    f"Let us verify it:\n1. {PLAN[0]}\n   - needs (browsing r)\n2. {PLAN[1]}",
    "Notes:\n1. It is short.\n2. We could not (borrow r novel lower) at first.",
]


def judged(answer):
    return judge_answer(DOMAIN, PROBLEM, answer)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_plan_is_found_whatever_follows_it(layout):
    for afterword in AFTERWORDS:
        result = judged(f"Sure! Here is my plan:\n\n{LAYOUTS[layout](PLAN)}\n\n{afterword}")
        assert result.extracted.lines in (PLAN, each("{n}: {step}", PLAN).split("\n")), afterword
        assert result.verdict.valid, afterword


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_last_list_counts_whether_or_not_it_is_the_valid_one(layout):
    for draft_layout in LAYOUTS:
        for draft, final, valid in ((WRONG, PLAN, True), (PLAN, WRONG, False)):
            answer = f"A draft:\n{LAYOUTS[draft_layout](draft)}\n\nNo, wait. Better:\n{LAYOUTS[layout](final)}"
            result = judged(answer)
            assert len(result.extracted.lines) == 4, answer
            assert result.verdict.valid is valid, answer


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("invented", ["(teleport atlas lower)", "(on atlas lower)", "(fly to the moon)"])
def test_a_step_with_an_invented_action_is_never_dropped(layout, invented):
    for place in range(len(PLAN) + 1):
        answer = LAYOUTS[layout]([*PLAN[:place], invented, *PLAN[place:]])
        if layout in FACTS_ARE_STATES and invented.startswith("(on"):
            continue
        assert judged(answer).failure in ("unknown-action", "syntax"), answer


# Where each step stands apart, a fact among them cannot be told from a remark on the state.
FACTS_ARE_STATES = (
    "line breaks",
    "roman numerals",
    "ordinals",
    "bare with semicolons",
    "bare with arrows",
    "actions and states",
    "headings",
    "phases",
    "then",
    "arrows",
    "begun in a sentence",
    "short headings",
    "numbers in one line",
)


@pytest.mark.parametrize("form", ["{step}", "{n}. {step}", "- {step}"])
@pytest.mark.parametrize("damaged", ["(borrow r atlas", "borrow r atlas upper)", "(borrow ?r atlas upper)", "..."])
def test_a_damaged_step_makes_the_plan_unreadable(form, damaged):
    result = judged(each(form, [*PLAN[:2], damaged, *PLAN[2:]]))
    assert result.failure == "syntax"
    assert result.verdict.reason.startswith("line 3 ")
    assert len(result.extracted.lines) == 5


@pytest.mark.parametrize(
    "form",
    [
        "{}\n\n---\n\n{}",
        "```\n; draft\n{}\n; Final plan\n{}\n```",
        "## 1. Draft\n{}\n## 2. Final\n{}",
        "{}\nFinally, a new version:\n{}",
        "{}\n\nFinally, putting it all together:\n{}",
        "{}\nOops\n{}",
        "{}\n\nThe reader has one hand.\n\n{}",
        "<thinking>\n{}\n</thinking>\n{}",
        "{}\n<answer>\n{}\n</answer>",
        "```\n; attempt 1\n{}\n; attempt 2\n{}\n```",
    ],
)
def test_other_ways_to_set_a_draft_apart(form):
    assert judged(form.format("\n".join(WRONG), "\n".join(PLAN))).extracted.lines == PLAN


@pytest.mark.parametrize("place", [0, 2, 4])
def test_an_invented_step_without_parentheses_is_not_dropped(place):
    assert judged("\n".join([*PLAN[:place], "teleport atlas lower", *PLAN[place:]])).failure == "unknown-action"


@pytest.mark.parametrize("between", ["That leaves the atlas where it is.", "On reflection:"])
def test_a_draft_with_other_steps_is_no_first_part(between):
    draft = "(borrow r novel lower)\n(return r novel upper)"
    assert judged(f"My plan:\n{draft}\n\n{between}\n{each('{step}', PLAN)}").extracted.lines == PLAN


PARTS = [
    "First the atlas:\n{}\n{}\n\nNow the novel:\n{}\n{}",
    "### The atlas\n```\n{}\n{}\n```\n### The novel\n```\n{}\n{}\n```",
    "{}\nThis frees a place.\n{}\nThe atlas is done.\n{}\nWe hold the novel.\n{}\nDone.",
    "{}\nState: (has r atlas)\n{}\nState: (on atlas lower)\n{}\nState: (has r novel)\n{}",
    "1. {}\n2. {}\n3. {}\nFinal step: {}",
    "Action: {}\nThought: on with the plan.\nAction: {}\nAction: {}\nThought: the plan ends.\nAction: {}",
    "Goal:\n(on atlas lower)\n\n{}\n{}\n{}\n{}",
    "(:goal\n(and\n(on atlas lower)))\n\n{}\n{}\n{}\n{}",
    f"A draft:\n{WRONG[1]}\n{WRONG[0]}\n\nThe final plan is {{}}, {{}}, {{}} and {{}}.",
]


@pytest.mark.parametrize("form", PARTS)
def test_a_plan_in_parts_is_one_plan(form):
    assert judged(form.format(*PLAN)).extracted.lines == PLAN


@pytest.mark.parametrize("form", PARTS)
@pytest.mark.parametrize("place", range(4))
def test_no_part_with_an_invented_action_is_dropped(form, place):
    steps = list(PLAN)
    steps[place] = "(teleport atlas lower)"
    assert judged(form.format(*steps)).extracted.lines == steps


def test_a_step_that_comes_again_in_a_paragraph_of_its_own_is_taken_again():
    steps = [PLAN[0], "(return r atlas upper)", *PLAN]
    assert judged(each("{step}", steps, "\nThat went well.\n")).extracted.lines == steps


@pytest.mark.parametrize(
    "answer",
    [
        "The plan is (teleport atlas lower)\n" + each("{step}", PLAN),
        "(teleport atlas lower)\n\nNow the rest:\n" + each("{step}", PLAN),
        each("{n}. {step}", PLAN) + " and after this (teleport atlas lower)",
        each("{step}", [*PLAN, "(reach-goal)"]),
        each("{bare}", PLAN) + "\nfly x y",
        each("{bare}", PLAN) + "\nborrow r bible lower",
    ],
)
def test_an_invented_step_at_the_edge_of_a_valid_plan_is_not_dropped(answer):
    assert judged(answer).failure in ("unknown-action", "syntax")


def test_an_answer_that_is_cut_off_is_not_mended():
    assert judged("\n".join([*PLAN, "(borr"])).failure == "syntax"
    assert judged(" ".join([*PLAN, "(borr"])).failure == "syntax"


def test_steps_in_sentences_count_if_there_is_no_list():
    sentences = "We start with {} and do {} (the shelf is free).\n\nThen we need {}, and last of all {}."
    assert judged(sentences.format(*PLAN)).extracted.lines == PLAN
    assert judged(sentences.format(*PLAN) + " We also (wave r).").failure == "unknown-action"


def test_a_models_reasoning_is_not_its_answer():
    assert judged(f"<think>\n{each('{step}', PLAN)}\n</think>\nI give up.").failure == "no-plan"
    assert judged(f"<think>\n{each('{step}', PLAN)}").failure == "no-plan"
    assert judged(f"<think>\n{each('{step}', WRONG)}\n</think>\n{each('{step}', PLAN)}").extracted.first_line == 7


@pytest.mark.parametrize(
    "answer", ["", "There is none (sorry).", "(No plan is possible)", "We need (on atlas lower).", "```\n```"]
)
def test_an_answer_without_steps_has_no_plan(answer):
    assert judged(answer).failure == "no-plan"


def test_the_task_written_out_again_is_no_plan():
    domain = (Path(__file__).parents[2] / "docs/examples/modelling/domains/library.pddl").read_text()
    problem = "(define (problem p)\n(:init\n(on atlas upper)\n(browsing r))\n(:goal\n(and\n(on atlas lower))))"
    assert judged(f"{each('{step}', PLAN)}\n\nfor\n\n{domain}\n{problem}").extracted.lines == PLAN


def test_a_temporal_plan_keeps_its_times():
    domain = parse_domain("""(define (domain d) (:predicates (baked ?x)) (:durative-action bake :parameters (?x)
                             :duration (= ?duration 2) :condition () :effect (at end (baked ?x))))""")
    problem = parse_problem("(define (problem p) (:domain d) (:objects a b) (:init) (:goal (baked b)))", domain)
    result = judge_answer(domain, problem, "Here:\n1. 0.0: (bake a) [2.0]\n2. `1.5: (bake b) [2]` at once\n")
    assert result.verdict.makespan == 3.5


def test_no_text_is_a_crash():
    pieces = [*PLAN, *"()[]:;.-`*#\n\n\n\n ", "1", "2.", "```\n", "then ", "step ", "plan", "\ud800", "1e999: ", "٣."]
    chance = Random(0)
    for _ in range(3000):
        result = judged("".join(chance.choices(pieces, k=chance.randint(1, 30))))
        assert result.verdict.valid or result.failure


TASKS = Path(__file__).parents[2] / "benchmarks/tasks"


@pytest.mark.parametrize("ending", ["{}: @PlanEND", "\n`{}.0: @PlanEND`", "4: -----waiting---- [{}]"])
@pytest.mark.parametrize(("end", "valid"), [(7, True), (5, False)])
def test_a_hybrid_plan_keeps_its_end(ending, end, valid):
    domain = read_domain(TASKS / "watermill/domain.pddl")
    problem = read_problem(TASKS / "watermill/p01.pddl", domain)
    answer = f"Here:\n0: (load rye)\n0: -----waiting---- [4.0]\n4: (open-sluice)\n{ending.format(end)}\n\nEnjoy!"
    assert judge_answer(domain, problem, answer).verdict.valid is valid


def test_a_hierarchical_plan_is_the_last_block_with_a_decomposition():
    domain = read_domain(TASKS / "greenhouse/domain.hddl")
    problem = read_problem(TASKS / "greenhouse/p01.hddl", domain)
    right = (
        "==>\n1 fill tank\n2 walk tank basil\n3 water basil\nroot 0\n0 tend basil -> clear-and-water 4 5 6 3\n"
        "4 clear basil -> already-clear\n5 have-water -> go-and-fill 7 1\n6 reach basil -> by-way-of 8 2\n"
        "7 reach tank -> already-there\n8 reach tank -> already-there"
    )
    wrong = right.replace("go-and-fill", "already-full")
    form = "A draft:\n```\n{}\n```\nBetter:\n```\n{}\n```\nEnjoy!"
    result = judge_answer(domain, problem, form.format(wrong, right))
    assert result.verdict.valid
    assert (result.extracted.first_line, result.extracted.last_line) == (17, 27)
    assert judge_answer(domain, problem, form.format(right, wrong)).verdict.cause == "decomposition"
    assert judge_answer(domain, problem, "(fill tank)\n(walk tank basil)\n(water basil)").verdict.valid is None


@pytest.mark.parametrize(
    "answer",
    [
        json.dumps(as_objects(PLAN), indent=2)[:-20],
        json.dumps([{"action": "borrow", "book": "atlas", "reader": "r", "shelf": "upper"}]),
        json.dumps([{"name": "borrow", "parameters": {"book": "atlas", "reader": "r", "shelf": "upper"}}]),
    ],
)
def test_json_that_is_cut_off_or_names_its_arguments_is_no_plan_and_the_reason_says_so(answer):
    result = judged(answer)

    assert result.failure == "no-plan"
    assert "has JSON that is broken, or is no step like" in result.verdict.reason


@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize("odd", [{"verb": "fly", "args": ["r", "upper"]}, {"name": "celebrate"}])
def test_an_odd_item_among_steps_in_json_is_not_dropped(odd, place):
    steps = as_objects(PLAN)
    steps.insert(place, odd)

    assert judged(json.dumps(steps)).failure == "no-plan"


def test_a_labelled_step_without_arguments_is_not_dropped():
    assert judged(each("Action: {bare}", [*PLAN, "(celebrate)"])).failure == "unknown-action"


def test_steps_in_json_are_placed_on_the_lines_that_they_were_written_on():
    steps = ",\n".join(map(json.dumps, as_objects(PLAN)))

    found = judged(f'Here:\n{{"plan": [\n{steps}\n],\n"length": 4}}').extracted

    assert (found.first_line, found.last_line) == (3, 6)


def test_a_step_in_json_keeps_its_time_and_duration():
    answer = json.dumps([{"time": 0.5, "duration": 2, **as_objects(PLAN)[0]}])

    assert judged(answer).extracted.lines == [f"0.5: {PLAN[0]} [2]"]


@pytest.mark.parametrize(
    "form",
    ["{n}. {bare} - it is needed", "- {bare} (as above)", "Thought: I go on.\nAction: {bare}\nObservation: done"],
)
def test_a_step_without_parentheses_may_have_a_label_or_a_remark(form):
    assert judged(each(form, PLAN)).extracted.lines == PLAN
    assert judged(each(form, [*PLAN[:2], "(fly r upper)", *PLAN[2:]])).failure == "unknown-action"


def test_an_english_sentence_is_no_step_for_having_a_parenthesis_in_it():
    assert judged("1. Borrow atlas (the big one) from upper.\n2. Return atlas (at once) to lower.").failure == "no-plan"


def test_markdowns_backslash_does_not_split_a_name():
    domain = parse_domain("(define (domain d) (:predicates (up)) (:action pick_up-all :effect (up)))")
    problem = parse_problem("(define (problem p) (:domain d) (:goal (up)))", domain)
    assert judge_answer(domain, problem, r"1. (pick\_up\-all)").extracted.lines == ["(pick_up-all)"]


@pytest.mark.parametrize("remark", [" ; has r atlas", "; on atlas lower", "; moves atlas", " ; borrow r novel upper"])
def test_a_remark_on_a_bare_step_is_no_further_step(remark):
    assert judged(each("{bare}" + remark, PLAN)).extracted.lines == PLAN


@pytest.mark.parametrize("form", ["{step}", "{bare}"])
def test_a_fact_within_a_chain_is_a_state_between_arrows_and_a_step_between_semicolons(form):
    chain = [PLAN[0], "(has r atlas)", *PLAN[1:]]
    assert judged(each(form, [*chain, "(browsing r)"], " -> ")).extracted.lines == PLAN
    assert judged(each(form, [*chain, "(browsing r)"], "; ")).extracted.lines == chain


@pytest.mark.parametrize(
    "answer",
    [
        "Plan: " + each("{bare}", PLAN, ", "),
        f"Draft:\n{each('{step}', WRONG)}\n\nFinal plan: {each('{bare}', PLAN, ', ')}",
        f"Plan: {each('{bare}', PLAN, ', ')}\n{each('{n}. {step}', PLAN)}",
        f"Available actions: borrow, return\n\n{each('Action: {bare}', PLAN)}",
        each("| {n} | {step} | (has r atlas) | (none) |", PLAN),
        each("| {n} | {step}<br/>(has r atlas) |", PLAN),
        each('<step id="{n}" action="{step}" />', PLAN),
        f'<plan type="draft">\n{each("{step}", WRONG)}\n</plan>\n<plan type="final">\n{each("{step}", PLAN)}\n</plan>',
        headed(["First, we apply", "Second, we apply", "Third, we apply", "Finally,"], PLAN),
        f"II. Plan\n{each('- {step}', PLAN)}\n\nIII. Conclusion\nIt works.",
    ],
)
def test_labels_tags_and_numerals_neither_add_a_step_nor_lose_one(answer):
    assert judged(answer).extracted.lines == PLAN
