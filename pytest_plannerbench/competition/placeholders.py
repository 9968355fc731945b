"""The placeholders that a competition adds to those of a planner file."""

import re
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from pytest_plannerbench.competition.definition import Case, Value
from pytest_plannerbench.experiment.config_file import fold
from pytest_plannerbench.experiment.planner import Planner

BUILT_IN = ("harness", "question", "case", "name", "domain", "problem", "plan", "time-limit", "memory-limit", "seed")
PLACEHOLDER = re.compile(r"\{([^\W\d][\w-]*)\}")


def texts_of(planner: Planner, values: Mapping[str, Value]) -> list[str]:
    """All texts in which a placeholder may stand."""
    texts = [*planner.command, *planner.env.values(), *planner.plan_files]
    for value in values.values():
        texts += [value] if isinstance(value, str) else value
    return texts


def names_in(texts: Iterable[str]) -> set[str]:
    """The names of the placeholders in these texts."""
    return {fold(name) for text in texts for name in PLACEHOLDER.findall(text)}


def filled_planner(case: Case, paths: Mapping[str, str]) -> Planner:
    """The case's planner with its values and these paths in place. `{plan}` and the limits are left for later."""
    given = {"question": case.question, "case": case.name, "name": case.name, **paths}
    own = {
        name: _fill(value, given) if isinstance(value, str) else _fill_all(value, given)
        for name, value in case.values.items()
    }
    values = own | given
    planner = case.planner
    return replace(
        planner,
        command=_fill_all(planner.command, values),
        env={name: _fill(text, values) for name, text in planner.env.items()},
        plan_files=_fill_all(planner.plan_files, values),
    )


def _fill_all(arguments: Iterable[str], values: Mapping[str, Value]) -> tuple[str, ...]:
    """The arguments filled in. A placeholder for a list that stands alone becomes several arguments."""
    filled: list[str] = []
    for argument in arguments:
        alone = PLACEHOLDER.fullmatch(argument)
        value = values.get(fold(alone[1])) if alone else None
        filled += value if isinstance(value, tuple) else [_fill(argument, values)]
    return tuple(filled)


def _fill(text: str, values: Mapping[str, Value]) -> str:
    def value_of(found: re.Match[str]) -> str:
        value = values.get(fold(found[1]), found[0])
        return value if isinstance(value, str) else " ".join(value)

    return PLACEHOLDER.sub(value_of, text)
