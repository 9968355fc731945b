"""Check a plan against a PDDL domain and problem, and compute its cost.

Exits 0 if the plan is valid, 1 if it is invalid, 2 if the task cannot be read, and 3 if the plan cannot be judged.
"""

import argparse
import dataclasses
import json
import os
import traceback

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.numpy_threads import ONE_THREAD
from pytest_plannerbench.validation import Verdict, validate_plan
from pytest_plannerbench.validation.verdict import OUT_OF_MEMORY

EXAMPLE = "plannerbench validate domain.pddl problem.pddl sas_plan"

_EXIT_CODES = {True: 0, False: 1, None: 3}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("domain", metavar="DOMAIN", help="the PDDL domain file")
    parser.add_argument("problem", metavar="PROBLEM", help="the PDDL problem file")
    parser.add_argument("plan", metavar="PLAN", help="the plan file, as the planner wrote it")
    parser.add_argument(
        "--epsilon",
        type=float,
        default=0.001,
        metavar="E",
        help="how far a duration may be off; events within a tenth of it are simultaneous (default: %(default)s)",
    )
    parser.add_argument(
        "--time-step",
        type=float,
        metavar="T",
        help="judge a PDDL+ plan in steps of this length, as a discretising planner does (default: continuous time)",
    )
    parser.add_argument(
        "--extract",
        action="store_true",
        help="PLAN is a written answer, such as a language model's: judge the last list of steps in it",
    )
    parser.add_argument("--json", action="store_true", help="print the verdict as a JSON object")


def run(options: argparse.Namespace) -> int:
    if options.extract and options.time_step is not None:
        raise UserError("--extract and --time-step cannot be combined. Save the plan by itself, and drop --extract.")
    # PDDL+ may load numpy, which would reserve memory for a thread on each core.
    os.environ.update(ONE_THREAD)
    try:
        return _run_on_answer(options) if options.extract else _run_on_plan(options)
    except (UserError, BrokenPipeError):
        raise
    except MemoryError:
        verdict = OUT_OF_MEMORY
    except Exception as error:  # noqa: BLE001 (Python's own exit code for it is 1, which here means invalid)
        traceback.print_exc()
        verdict = Verdict(None, reason=f"the validator failed: {type(error).__name__}: {error}")
    return _report(verdict, options)


def _run_on_plan(options: argparse.Namespace) -> int:
    verdict = validate_plan(options.domain, options.problem, options.plan, options.epsilon, time_step=options.time_step)
    return _report(verdict, options)


def _run_on_answer(options: argparse.Namespace) -> int:
    """Prints the verdict on the plan in a written answer, and the plan as it was extracted."""
    from pytest_plannerbench.modelling.plan_verdicts import judge_answer_file

    judged = judge_answer_file(options.domain, options.problem, options.plan, options.epsilon)
    if options.json:
        print(json.dumps(dataclasses.asdict(judged.verdict) | judged.extraction_summary()))
    else:
        print(_sentence(judged.verdict), *judged.extraction_lines(), sep="\n")
    return _EXIT_CODES[judged.verdict.valid]


def _report(verdict: Verdict, options: argparse.Namespace) -> int:
    """Prints the verdict, and returns its exit code."""
    print(json.dumps(dataclasses.asdict(verdict)) if options.json else _sentence(verdict))
    return _EXIT_CODES[verdict.valid]


def _sentence(verdict: Verdict) -> str:
    if verdict.valid is None:
        return f"cannot judge: {verdict.reason}"
    if not verdict.valid:
        return f"invalid: {verdict.reason}"
    direction = " (maximised)" if verdict.maximize else ""
    steps = "1 step" if verdict.length == 1 else f"{verdict.length} steps"
    makespan = "" if verdict.makespan is None else f", makespan {verdict.makespan:.15g}"
    return f"valid: cost {verdict.cost}{direction}, {steps}{makespan}"
