"""The users that a model knows, with their histories."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from whyrec.domain.events import LISTED
from whyrec.domain.histories import Histories
from whyrec.domain.ids import Ids
from whyrec.domain.interactions import GUEST, Activity, Interactions, Semantics

_TICK = 0.001  # Rows that are stamped together lie this many seconds apart.


@dataclass(frozen=True, eq=False)
class People:
    users: Ids
    histories: Histories
    # These are with items that the catalog lacks. They count once those are added, or after a refit.
    waiting: Activity | None = None

    @classmethod
    def of(cls, users: Ids, histories: Histories, waiting: Activity | None = None) -> "People":
        return cls(users, replace(histories, owners=np.arange(len(users))), waiting or None)

    def apply(self, activity: Activity, items: Ids) -> "People":
        """Return a copy with this activity in their histories, which are over these `items`. New users come last."""
        activity = activity.where(activity.interactions.rows != GUEST).counting()
        semantics = activity.semantics
        activity = replace(activity, interactions=self._stamped(activity.interactions, semantics))
        if self.waiting:
            activity = replace(self.waiting, semantics=semantics).followed_by(activity)
        ready = (items.numbers(activity.items.values) >= 0)[activity.interactions.items]
        activity, waiting = activity.where(ready), activity.where(~ready)

        users = self.users.including(activity.users)
        new = activity.interactions.renumbered(
            users.numbers(activity.users.values), items.numbers(activity.items.values)
        )
        histories = self.histories.resized(len(users), len(items))
        return People.of(users, histories.apply(new, semantics) if len(new) else histories, waiting)

    def _stamped(self, new: Interactions, semantics: Semantics) -> Interactions:
        """Among dates, a row without one happens just after the latest, so that a later return can follow it."""
        times, known = new.column("times"), self.histories.times
        if not semantics.dated or known is None or not np.isnan(times).any():
            return new
        now = known.max(where=known < LISTED, initial=0)
        return replace(new, times=np.where(np.isnan(times), now + _TICK * new.column("places"), times))

    def over(self, items: Ids, semantics: Semantics) -> "People":
        """Adapt the histories to a catalog that has grown to these items."""
        return self.apply(Activity.none(semantics), items)

    def forgetting(self, chosen: Callable[[Ids], np.ndarray]) -> "People":
        """Empty the histories of the users that this function marks. The others keep their rows."""
        rows = np.where(chosen(self.users), -1, np.arange(len(self.users)))
        waiting = self.waiting.without_users(chosen(self.waiting.users)) if self.waiting else None
        return People.of(self.users, self.histories.take(rows), waiting)

    def activity(self, items: Ids, semantics: Semantics) -> Activity:
        """Return all that is known of them, from which a fit would make the same histories."""
        own = Activity(self.users, items, self.histories.interactions(semantics), semantics)
        return own.followed_by(self.waiting) if self.waiting else own
