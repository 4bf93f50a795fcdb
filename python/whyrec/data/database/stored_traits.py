"""What stored attributes and context mean to a fit and to lists."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from whyrec.data.context import PLACING
from whyrec.data.database.event_store import Store
from whyrec.data.database.stored import Forgotten
from whyrec.data.tables.columns import folded
from whyrec.data.traits import in_words_of, overlaid, statements_of, texts_in
from whyrec.domain.ids import Ids, id_keys
from whyrec.domain.kinds import Kinds
from whyrec.domain.traits import Traits

_MOST_COLUMNS = 20  # Browsers may post context under any names, so their number is bounded.


def attributes_with_store(
    held: pd.DataFrame, store: Store, after: int = 0, traits: Traits | None = None
) -> pd.DataFrame:
    """Return the `held` statements as the store would have them: forgotten, merged, and under what was posted.

    Args:
        after: Only those who were forgotten after this position lose what is held.
        traits: Those that `held` is spelled in, if it is a model's own.
    """
    codes, users = pd.factorize(held["user"])
    held = held[~Forgotten.of(store, after)(Ids(users))[codes]].assign(
        user=lambda rows: id_keys(rows["user"])
    )
    accounts = store.merges()
    is_visitor = held["user"].isin(accounts)
    visitors = held[is_visitor].assign(user=lambda rows: rows["user"].map(accounts))
    posted = statements_of(store.people())
    return overlaid(overlaid(visitors, held[~is_visitor]), in_words_of(traits, posted) if traits else posted)


def context_with_store(given: pd.DataFrame | None, store: Store, kinds: Kinds) -> pd.DataFrame | None:
    """Return the given rows of context, and after them those of the stored events that have any."""
    rows = [row for row in store.contexts() if row.event is None or kinds[kinds.code(row.event)].weight > 0]
    if given is not None and (accounts := store.merges()):
        users = pd.Series(id_keys(given["user"]), given.index, object)
        given = given.assign(user=users.map(accounts).fillna(users))
    if not rows:
        return given
    spellings = _spellings([row.context for row in rows], [] if given is None else list(given.columns))

    def cells(context: Mapping[str, object]) -> dict[str, str]:
        return {
            spellings[name]: "".join(texts_in(each)) for name, each in context.items() if name in spellings
        }

    stored = pd.DataFrame(
        [cells(row.context) | {name: getattr(row, name) for name in PLACING} for row in rows]
    )
    return stored if given is None else pd.concat([given, stored], ignore_index=True)


def _spellings(contexts: list[Mapping[str, object]], columns: list[str]) -> dict[str, str]:
    """Return the column for each of the commonest names. A posted "country" joins a file's "Country"."""
    known = {folded(name): name for name in columns}
    counts = Counter(name for each in contexts for name in each if folded(name) not in (*PLACING, "time"))
    return {name: known.setdefault(folded(name), name) for name, _ in counts.most_common(_MOST_COLUMNS)}
