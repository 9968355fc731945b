"""The sentences that say how a view's numbers were worked out."""

from collections.abc import Collection, Sequence

from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.common.tables import number
from pytest_plannerbench.reporting.comparisons import mean_coverage
from pytest_plannerbench.reporting.scores import has_a_measure
from pytest_plannerbench.reporting.significance import p_text
from pytest_plannerbench.reporting.views.differences import Difference
from pytest_plannerbench.reporting.views.planners import VIRTUAL_MARK, Lineup
from pytest_plannerbench.reporting.views.values import Results, Values
from pytest_plannerbench.results.row import Row

AGGREGATES = {
    "sum": "sum", "mean": "mean", "median": "median", "geomean": "geometric mean", "min": "minimum", "max": "maximum",
}  # fmt: skip


def attribute_notes(results: Results, shown: Sequence[Values]) -> list[str]:
    """What a table of these attributes covers."""
    notes = ["In brackets is the number of tasks behind a row."]
    common = [values.attribute.label for values in shown if values.attribute.over == "common"]
    if common:
        subject = "This" if len(common) == len(shown) else f"For {', '.join(common)}, this"
        notes.append(f"{subject} counts only the tasks that every planner here solved and has a value for.")
    for values in shown:
        found = [
            formula_note(results, values),
            _floor(values),
            _gaps(results, values),
            _meaning(results, values),
            _without_cost(results, values),
            _without_a_best(results, values),
        ]
        notes += filter(None, found)
    return list(dict.fromkeys(notes))


def formula_note(results: Results, values: Values) -> str | None:
    formula = results.design.vocabulary.formula_of(values.attribute)
    return formula and f"{values.attribute.label} = {formula}; a task has no value where that is not defined."


def virtual_notes(results: Results, tags: Sequence[str] | None = None) -> list[str]:
    """What each virtual planner is made of; with `tags`, only those among them."""
    lineup = results.design.lineup
    notes = []
    for tag, virtual in lineup.virtual.items():
        if tags is not None and tag not in tags:
            continue
        if virtual.best_of:
            members = first_few([lineup.name_of(member) for member in virtual.best_of], 8)
            how = f"on each task and attribute, the best of {members}"
        else:
            turns = [f"{lineup.name_of(member)} for {seconds:g} s" for member, seconds in virtual.in_turn.items()]
            how = f"{', then '.join(turns)}, until one has a plan. Its time includes the earlier turns, "
            how += "and its statistics are those of the last"
        notes.append(f"{VIRTUAL_MARK} {lineup.shown[tag].text} is virtual and was never run: {how}.")
        for member, seconds in virtual.in_turn.items():
            notes += _turn_notes(lineup.name_of(member), results.pairs[member].values(), seconds)
    return list(dict.fromkeys(notes))


def _turn_notes(name: str, pairs: Collection[Row], seconds: float) -> list[str]:
    """Where the runs do not say what a planner would have done in its turn, it counts as failing."""
    notes = []
    limit = min(
        (pair.limits.time_seconds for pair in pairs if pair.limits and pair.limits.time_seconds), default=seconds
    )
    if limit < seconds:
        notes.append(f"{name} really had only {limit:g} s, so in a turn of {seconds:g} s it might solve more.")
    untimed = sum(pair.solved and pair.plan_seconds is None for pair in pairs)
    if untimed:
        notes.append(f"{untimed} task(s) that {name} solved have no time, and count as not solved in its turn.")
    return notes


def comparison_notes(lineup: Lineup, compared: Sequence[tuple[Values, Difference]], family: int) -> list[str]:
    """A sentence for each comparison, and one on the method. `family` is how many comparisons the view makes."""
    several = len({values.attribute.name for values, _ in compared}) > 1
    compared = [(values, found) for values, found in compared if found.tasks]
    if not compared:
        return []
    notes = []
    for values, found in compared:
        better, worse = ("better", "worse") if values.attribute.better else ("higher", "lower")
        subject = f"{lineup.name_of(found.b)} against {lineup.name_of(found.a)}"
        if several:
            subject += f", {values.attribute.label}"
        domains = (
            f"{better} in {found.domains_better} and {worse} in {found.domains_worse} of {found.domains} domain(s)"
        )
        notes.append(f"{subject}: {domains}, p {_p(found.p_value_holm)}{_effect(values, found)}.")
    correction = f", with Holm's correction for the view's {family} comparisons" if family > 1 else ""
    method = f"The columns count tasks, and p is that of a two-sided sign test on domains{correction}."
    if any(found.effect_interval for _, found in compared):
        method += " The 95% intervals come from resampling domains."
    undirected = list(dict.fromkeys(values.attribute.label for values, _ in compared if not values.attribute.better))
    if undirected and any(values.attribute.better for values, _ in compared):
        method += (
            f" For {', '.join(undirected)}, with no better end, better counts the higher values and worse the lower."
        )
    return [*notes, method]


def _p(value: float) -> str:
    text = p_text(value)
    return text.replace("<", "< ") if text.startswith("<") else f"= {text}"


def _effect(values: Values, found: Difference) -> str:
    if found.effect_interval is None:
        return ""
    low, high = (number(end).text for end in found.effect_interval)
    what = "ratio" if values.attribute.aggregate == "geomean" else "difference"
    scope = "" if found.tasks == len(values.task_ids) else f" on the {found.tasks} task(s) where both have a value"
    return f"; {what} {number(found.effect).text} [{low}, {high}]{scope}"


def _floor(values: Values) -> str | None:
    if values.attribute.aggregate != "geomean":
        return None
    lifted = sum(value < values.floor for counted in values.counted.values() for value in counted.values())
    effect = f"to which it lifts {lifted} smaller value(s)" if lifted else "which no value is below"
    return f"The geometric mean of {values.attribute.label} has a floor of {values.floor:g}, {effect}."


def _gaps(results: Results, values: Values) -> str | None:
    lineup = results.design.lineup
    empty = [lineup.name_of(tag) for tag, known in values.known.items() if not known]
    if empty:
        return f"There is no value of {values.attribute.label} for {first_few(empty, 5)}."
    if any(len(counted) < len(values.task_ids) for counted in values.counted.values()):
        return "A value that rests on fewer tasks than its row has its own count."
    return None


def _without_cost(results: Results, values: Values) -> str | None:
    if values.attribute.name != "quality_score":
        return None
    solved = [pair for pair in results.evaluation.pairs if pair.solved]
    count = sum(not has_a_measure(pair) for pair in solved)
    return f"{count} solved pair(s) have no recorded cost or length, and get a quality score of 0." if count else None


def _without_a_best(results: Results, values: Values) -> str | None:
    has_best_of = any(virtual.best_of for virtual in results.design.lineup.virtual.values())
    if values.attribute.better or not has_best_of:
        return None
    return f"As {values.attribute.label} has no better end, a best-of planner has the value of its fastest member."


def _meaning(results: Results, values: Values) -> str | None:
    """What a reader must know of some built-in attributes."""
    name = values.attribute.name
    evaluation = results.evaluation
    if name in ("quality_score", "time_score"):
        return "Scores are against the best that is known, from any real planner of the experiment."
    if name == "agile_score" and evaluation.lacks_a_time_limit:
        return "Where no time limit is recorded, a solved task has an agile score of 1."
    if values.attribute.follows_metric and not results.maximised.isdisjoint(values.task_ids):
        count = len(results.maximised.intersection(values.task_ids))
        return f"The metric of {count} task(s) is maximised, so a higher cost is better there."
    if name == "coverage" and evaluation.repetitions > 1:
        means = [
            f"{planner.text} {mean_coverage(results.pairs[tag].values()).text}"
            for tag, planner in results.design.lineup.shown.items()
            if not planner.virtual
        ]
        if means:
            return f"Mean coverage of a repetition, with its standard deviation: {'; '.join(means)}."
    return None
