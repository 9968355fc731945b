"""Reasoning about one planning task, under a budget: grounding, invariants and search.

`strips` describes a domain, `grounding` turns a problem into bit sets, and `invariants` and `search` work on those.
`lifted_search` takes the problems that are not STRIPS.
"""
