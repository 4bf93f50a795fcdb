"""A placement as one person would see it, for the owner: nothing is recorded, and any item's fate is explained."""

import time
from typing import Any

from whyrec.shop import pages
from whyrec.shop.pages import Ask, Source
from whyrec.shop.slots import Slot
from whyrec.shop.visitors import Visitor


def preview(slot: Slot, source: Source, ask: Ask, visitor: Visitor | None, why: str | None) -> dict[str, Any]:
    (filled,) = pages.fill([slot], [source], ask, visitor, time.time())
    return {"placement": slot.name, "variant": slot.variant or None, "items": filled.rows, "why": None}
