import pytest


@pytest.fixture(scope="session")
def wait(judge):
    """Judges the plan that only waits until some time. Keywords give the initial values."""

    def verdict(domain, until, goal="(and)", metric=None, facts="", time_step=None, **values):
        init = " ".join(f"(= ({name}) {value})" for name, value in values.items())
        measure = f"(:metric minimize {metric})" if metric else ""
        problem = f"(:init {facts} {init}) (:goal {goal}) {measure}"
        return judge(domain, problem, f"{until}: @PlanEND", time_step=time_step)

    return verdict
