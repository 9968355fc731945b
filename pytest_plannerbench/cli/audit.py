"""Judge solver logs by the plans that they hold, not by their summary lines.

Reads the output of the VS Code PDDL extension, for planning.domains or a local planner.
"""

import argparse

from pytest_plannerbench.audit.batch import audit_logs
from pytest_plannerbench.audit.compare import as_json, as_text
from pytest_plannerbench.common.errors import UserError

EXAMPLE = "plannerbench audit logs --strict --domain domain.pddl --problem p01.pddl"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", default=["logs"], metavar="PATH", help="logs or folders (default: logs)")
    parser.add_argument(
        "--strict", action="store_true", help="exit 1 if a run claims a plan that it did not emit, or a plan is invalid"
    )
    parser.add_argument("--domain", metavar="FILE", help="with --problem: validate each plan and show its true cost")
    parser.add_argument("--problem", metavar="FILE", help="the problem that the logs are of")
    parser.add_argument("--epsilon", type=float, default=0.001, help="tolerance for temporal plans (default: 0.001)")
    parser.add_argument("--json", action="store_true", help="print JSON instead of the table")


def run(options: argparse.Namespace) -> int:
    if bool(options.domain) != bool(options.problem):
        raise UserError("--domain and --problem go together. Give both to validate the plans, or neither.")
    task = (options.domain, options.problem) if options.domain else None
    audit = audit_logs(options.paths, task, options.epsilon)
    print(as_json(audit) if options.json else as_text(audit))
    return int(options.strict and any(verdict.is_false_claim for verdict in audit.verdicts))
