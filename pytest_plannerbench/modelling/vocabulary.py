"""The names of a task, which tell an answer's steps from its facts and from English."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from pytest_plannerbench.pddl import Domain, Problem
from pytest_plannerbench.pddl.plans import Step

# A parenthesis is an aside if it starts with one of the first words, or has one of the second.
_OPENS_AN_ASIDE = re.compile(
    r"i|we|its|the|this|that|these|no|not|now|of|or|and|so|as|if|for|by|with|to|from|onto|since|because|see|note"
    r"|assuming|already|also|only|again|steps?|optimal|e\.g\.|i\.e\.|\d++"
)
_WITHIN_AN_ASIDE = re.compile(r"is|are|was|be|has|have|can|will|it|which|each")
_PDDL_WORDS = ("and", "not", "or", "domain", "problem")


@dataclass(frozen=True)
class Vocabulary:
    """The names of one task."""

    actions: Collection[str]
    predicates: Collection[str]
    objects: Collection[str]

    @classmethod
    def of(cls, domain: Domain, problem: Problem) -> "Vocabulary":
        predicates = {*domain.predicates, *domain.derived, *domain.functions, *_PDDL_WORDS}
        return cls(domain.actions, predicates.difference(domain.actions), {*domain.constants, *problem.objects})

    def is_invented(self, step: Step) -> bool:
        """Whether this is no action or fact of the task, but is applied to its objects as an action would be."""
        if step.name in self.actions or step.name in self.predicates or self.is_aside(step):
            return False
        return bool(step.args) and all(name in self.objects for name in step.args)

    def is_aside(self, step: Step) -> bool:
        """Whether these words in parentheses are English, rather than a step with an invented action."""
        if step.name in self.actions:
            return False
        if _OPENS_AN_ASIDE.fullmatch(step.name):
            return True
        return any(_WITHIN_AN_ASIDE.fullmatch(word) for word in (step.name, *step.args) if word not in self.objects)


def names_an_action(text: str, vocabulary: Vocabulary) -> bool:
    return any(word in vocabulary.actions for word in re.findall(r"[\w-]+", text))
