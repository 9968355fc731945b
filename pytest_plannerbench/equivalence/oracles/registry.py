"""The oracles that are known: registered, installed and built in."""

from functools import cache
from typing import TypeVar

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.equivalence.oracle import Oracle, own_domain
from pytest_plannerbench.equivalence.oracles import BUILT_IN

ENTRY_POINTS = "plannerbench.oracles"

_OracleClass = TypeVar("_OracleClass", bound=type[Oracle])
_registered: list[type[Oracle]] = []


def register_oracle(oracle: _OracleClass) -> _OracleClass:
    """A class decorator that makes an oracle known. Of several for a domain, the one registered last is used."""
    own_domain(oracle)
    _registered.append(oracle)
    return oracle


def known_oracles() -> tuple[type, ...]:
    """All oracles, with those that take precedence first."""
    installed = _installed()
    return (*reversed(_registered), *installed, *BUILT_IN)


@cache
def _installed() -> tuple[type[Oracle], ...]:
    """The oracles that installed packages name as entry points."""
    from importlib.metadata import entry_points

    oracles = []
    for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name):
        try:
            oracles.append(entry.load())
        except (ImportError, AttributeError) as error:
            raise UserError(
                f"the oracle '{entry.name}' ({entry.value}) cannot be loaded: {error}. Mend or remove its package."
            ) from error
    return tuple(oracles)
