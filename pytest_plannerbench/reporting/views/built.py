"""What the page gets of a view."""

import msgspec

from pytest_plannerbench.common.tables import Table


class BuiltView(msgspec.Struct, frozen=True):
    """A view whose files have been written to `report/<name>/`."""

    name: str
    tables: list[Table]
    # The sentences that stand under each of its tables.
    caveats: list[str]
    # Its figures as PNG, and their captions, by name.
    pictures: dict[str, bytes]
    captions: dict[str, str]
    # The ids of the tasks behind each count of its tables, by the name that the count has in an address.
    counted: dict[str, list[str]]
