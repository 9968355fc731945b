"""The English words that say what a list of steps is: a draft, a part, the final plan or commentary."""

import re

# The steps above are given up.
SETS_ASIDE = re.compile(r"\b(?:oops|wrong|mistake|redo|alternatively|all together)\b|\bwait[,.!]")
# What follows may be a whole plan.
ANNOUNCES_A_PLAN = re.compile(
    rf"\b(?:plan|answer|solution|sequence|attempt|draft|version)\b|\bfinal\W*+$|{SETS_ASIDE.pattern}"
)
# What follows is a new plan, even if only a comment or a tag says so.
STARTS_ANEW = re.compile(
    r"\b(?:final|corrected|revised) (?:plan|answer|solution|version)\b|\b(?:attempt|draft) \d|<answer>", re.IGNORECASE
)
# Words with which a writer doubts the steps above, or gives them again.
SECOND_THOUGHTS = re.compile(
    r"\b(?:no|not|cannot|but|however|wait|hmm+|actually|sorry|again|instead|rather|better|shorter|simpl\w++|another"
    r"|or|option|fail\w*+|errors?|invalid|incorrect|correct\w*+|fix\w*+|re(?:vis|think|consider|start|try|writ)\w*+"
    r"|start over|scratch|ignore|updated?|summar\w++|whole|full|overall|here|output|result|pddl|format)\b|n['’]t\b"  # noqa: RUF001
)
# What follows may be the next part of a plan.
GOES_ON = re.compile(r"\b(?:now|next|then|after\w*+|once|second|third|last\w*+|rest|remaining|continu\w++|same)\b")
# What follows is not meant to be the answer.
ANNOUNCES_A_DRAFT = re.compile(r"\b(?:draft|attempt|try|idea|guess|thought|maybe|might|could|example|option)\b")
# What follows goes through the plan above.
ANNOUNCES_COMMENTARY = re.compile(r"\b(?:explanation|verif\w++|check\w*+)\b")
# What follows is no commentary, even if it repeats steps.
ANNOUNCES_A_CHANGE = re.compile(r"\b(?:final|corrected|revised|instead)\b")
# A line that starts so goes on with the steps above.
CARRIES_ON = re.compile(r"(?:then|next|after that|afterwards|finally)\b")
# A line that starts so has its place in an order.
COUNTS_OFF = re.compile(
    r"\W*+(?:[ivx]{1,7}+[.)]\W|(?:first|second|third|(?:four|fif|six|seven|eigh|nin|ten)th|last)(?:ly)?\W*?,"
    rf"|{CARRIES_ON.pattern})",
    re.IGNORECASE,
)
# Words that lead from one step to the next.
CONNECTOR = r"(?:first|then|next|finally|and|after that|afterwards|followed by)(?![\w-])"
