"""Items as they are typed on the command line: by id or by title."""

import os
import re
from typing import TYPE_CHECKING, Any

from whyrec.errors import InputError, warn

if TYPE_CHECKING:
    from whyrec.domain.catalog import Catalog
    from whyrec.domain.people import People

_MOST_COMMAS = 4  # A title holds at most this many commas.
_FILE_NAME = re.compile(r"\.(txt|csv|tsv|parquet|xlsx|jsonl?)(\.gz)?$", re.IGNORECASE)


def item(catalog: "Catalog", text: str) -> Any:
    return catalog.items.plain[catalog.typed(text.strip())]


def _found(catalog: "Catalog", text: str, quick: bool = True) -> Any:
    """Return the item or the error, which offers no near titles if it must be quick."""
    if quick and not catalog.has(text.strip()):
        return InputError(f"The model has no item {text!r}.")
    try:
        return item(catalog, text)
    except InputError as error:
        return error


def items(catalog: "Catalog", texts: list[str] | None, needed: bool = True) -> list[Any] | None:
    """Commas part the items, except where the pieces make a title, as 'Godfather, The' does."""
    if not texts:
        return None
    found, missed = [], []
    for text in texts:
        pieces = [piece for piece in text.split(",") if piece.strip()]
        while pieces:
            # Pieces that are all ids are never a title: "1,50" is two items.
            joinable = len(pieces) > 1 and not (pieces[0] + pieces[1]).replace(" ", "").isdigit()
            for taken in range(min(len(pieces), _MOST_COMMAS + 1) if joinable else 1, 0, -1):
                if not isinstance(one := _found(catalog, ",".join(pieces[:taken])), InputError):
                    found.append(one)
                    break
            else:
                missed.append(pieces[0])
            del pieces[:taken]
    fault = _found(catalog, missed[0], quick=False) if missed else None
    if needed and not found:
        raise fault or InputError("No item was named. Give ids or titles.")
    if missed:
        warn(f"Skipped {len(missed)} of the items. {fault}")
    return found


def items_or_files(catalog: "Catalog", texts: list[str] | None, needed: bool = True) -> list[Any] | None:
    """Read items as `items` does. The name of a file stands for the items in it."""
    from whyrec.data.requests import read_items

    known = catalog.items
    files = [text for text in texts or () if known.number(text) < 0 and os.path.isfile(text)]  # noqa: PTH113
    for text in set(texts or ()) - set(files):
        if _FILE_NAME.search(text) and not catalog.has(text):
            raise InputError(f"There is no file {text}.")
    if not files:
        return items(catalog, texts, needed)
    listed = [
        each if known.number(each) >= 0 else by_title(catalog, each) or each
        for file in files
        for each in read_items(file)
    ]
    return listed + (items(catalog, [text for text in texts or () if text not in files], needed=False) or [])


def by_title(catalog: "Catalog", title: str, year: str = "") -> str:
    """Return the id of the one item with this title that is of no other year, or else ''."""
    found = catalog.titled_as(f"{title} ({year})") if year else []
    found = found or [
        n for n in catalog.titled_as(title) if not (year and re.search(r"\(\d{4}\)$", catalog.title(n)))
    ]
    return catalog.items.keys[found[0]] if len(found) == 1 else ""


def item_or_fact(catalog: "Catalog", text: str) -> Any:
    return text if isinstance(one := _found(catalog, text), InputError) else one


def items_or_facts(catalog: "Catalog", texts: list[str] | None) -> list[Any]:
    return [item_or_fact(catalog, text) for text in texts or ()]


def users(people: "People | None", texts: list[str] | None) -> list[str] | None:
    """Commas part the ids, unless the whole text is one."""
    if not texts or people is None:
        return texts
    known = people.users
    return [
        each.strip() for text in texts for each in ([text] if known.number(text) >= 0 else text.split(","))
    ]
