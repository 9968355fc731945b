"""`macros.tex`: a view's numbers for use in a paper's prose."""

from collections.abc import Iterator, Mapping

from pytest_plannerbench.common.files import safe_name
from pytest_plannerbench.common.tables import number
from pytest_plannerbench.reporting.latex import escape, number_latex
from pytest_plannerbench.reporting.significance import p_text
from pytest_plannerbench.reporting.views.differences import Difference
from pytest_plannerbench.reporting.views.tables import formatted
from pytest_plannerbench.reporting.views.values import Results, Values

# A command's name can hold only letters, so each number is looked up by a key. An unknown key stops LaTeX.
_START = r"""% Written by plannerbench report. Use a number as in \viewvalue{EXAMPLE}.
\providecommand{\viewvalue}[1]{\ifcsname viewvalue:\detokenize{#1}\endcsname\csname viewvalue:\detokenize{#1}\endcsname
  \else\PackageError{plannerbench}{No view has the value \detokenize{#1}}{See macros.tex for the keys.}\fi}
\providecommand{\setviewvalue}[2]{\expandafter\gdef\csname viewvalue:\detokenize{#1}\endcsname{#2}}
"""


def macros(results: Results, shown: list[Values], differences: Mapping[tuple[str, str, str], Difference]) -> str:
    """Keys are paths that start with the view's name, so a paper can use several views."""
    view = results.design.view.name
    entries: list[tuple[tuple[str, ...], str]] = [(("tasks",), str(len(results.evaluation.tasks)))]
    entries += [(("name", tag), planner.marked_latex) for tag, planner in results.design.lineup.shown.items()]
    for values in shown:
        entries += _of_attribute(results, values)
    for (name, a, b), difference in differences.items():
        entries += [((name, b, "vs", a, key), text) for key, text in _of_difference(difference).items()]
    lines = [rf"\setviewvalue{{{'/'.join(map(safe_name, (view, *key)))}}}{{{text}}}" for key, text in entries]
    return _START.replace("EXAMPLE", f"{safe_name(view)}/tasks") + "\n".join(lines) + "\n"


def _of_attribute(results: Results, values: Values) -> Iterator[tuple[tuple[str, ...], str]]:
    name = values.attribute.name
    domains = results.grouped(values.task_ids, "domain")
    for tag in values.counted:
        total = values.summary(tag, values.task_ids)
        yield (name, tag), number_latex(formatted(values, total.value).text)
        yield (name, tag, "tasks"), str(total.tasks)
        for domain, task_ids in domains.items():
            value = values.summary(tag, task_ids).value
            yield (name, tag, "in", domain), number_latex(formatted(values, value).text)


def _of_difference(difference: Difference) -> dict[str, str]:
    return {
        "better": str(difference.better),
        "worse": str(difference.worse),
        "domains-better": str(difference.domains_better),
        "domains-worse": str(difference.domains_worse),
        "effect": number_latex(number(difference.effect).text),
        "p": escape(p_text(difference.p_value_holm)),
    }
