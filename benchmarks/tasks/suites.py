"""Named sets of these tasks, for `tasks.sets`."""


def suite_strips():
    return ["canal", "snowplough"]


def suite_small_strips():
    return [f"{domain}:p{number:02d}.pddl" for domain in suite_strips() for number in [1, 2, 3]]
