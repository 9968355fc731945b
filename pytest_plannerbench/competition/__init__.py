"""Marks submissions, in three steps that can run apart. The manual is docs/competitions.md.

Plan (`config`) lists the cases. Evaluate (`submissions`, `evaluation`) runs a submission on one and only measures.
Reduce (`findings`, `marking`) validates the plans and applies the references, which the first two steps never open.
"""
