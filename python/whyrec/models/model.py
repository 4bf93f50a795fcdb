"""The public face of every model. It shows only what the reference lists; a `Method` works behind it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from whyrec.domain.ids import Id, id_key
from whyrec.domain.request import Explain, Seen
from whyrec.errors import InputError, check_count, did_you_mean
from whyrec.explain.explanation import Explanation
from whyrec.files import PathLike
from whyrec.models.fitting import lifecycle, saving
from whyrec.models.fitting import pairs as scoring_pairs
from whyrec.models.fitting.fitted import Fitted
from whyrec.models.fitting.inputs import Further
from whyrec.models.fitting.method import method_of
from whyrec.models.fitting.settings import Settings, changed_settings, inherit_args, settings_of
from whyrec.models.fitting.summary import data_summary
from whyrec.ranking.query import MIN_PEOPLE, Query
from whyrec.ranking.ranked import Ranked

if TYPE_CHECKING:
    from whyrec.experiments.report import Report

Self = TypeVar("Self", bound="Model")


@dataclass(kw_only=True, eq=False, repr=False)
class Model(Settings):
    """What every model can do. Settings go to the constructor, and data to `fit`."""

    def __init_subclass__(cls) -> None:
        saving.register(cls)
        inherit_args(cls)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._fitted: Fitted | None = None

    def fit(
        self: Self,
        ratings: Any,
        facts: Any = None,
        *,
        titles: Any = None,
        users: Any = None,
        context: Any = None,
        vectors: Any = None,
    ) -> Self:
        """Learn from the data, and return the model itself.

        Args:
            ratings: A table of user, item and, optionally, rating and timestamp; a log of events; or a SciPy matrix.
            facts: A table of item, predicate and object, or a catalog with a column for each predicate.
            titles: A mapping or table from items to their names.
            users: A table with a row for each user, and a column for each attribute.
            context: The columns of `ratings` that tell the circumstances, such as ["store", "device"]. The hour
                and the weekday are then tried too.
            vectors: A mapping from items to arrays of one length, from any encoder; or a table with a column of them.
        """
        return attach(
            self, lifecycle.fit(method_of(self), ratings, facts, titles, Further(users, context, vectors))
        )

    def refit(
        self: Self,
        ratings: Any,
        facts: Any = None,
        *,
        titles: Any = None,
        users: Any = None,
        context: Any = None,
        vectors: Any = None,
    ) -> Self:
        """Return a new model, fitted to this data with the same choices and no search. This one stays as it is.

        Without `facts` or `titles`, it keeps those that it has, and without `facts` its added items too.
        The same goes for users, context and vectors, whose worth is validated anew.
        """
        return model_of(
            lifecycle.refit(fitted_of(self), ratings, facts, titles, Further(users, context, vectors))
        )

    def update(self: Self, events: Any = None, *, users: Any = None) -> Self:
        """Return a copy whose histories also have these events or ratings. Its weights are the same.

        A return cancels what the model holds. Events of items that it lacks count once those are added.
        `users` gives new attributes, as for `fit`.
        """
        return model_of(lifecycle.update(fitted_of(self), events, users))

    def add_items(self: Self, facts: Any = None, *, titles: Any = None, vectors: Any = None) -> Self:
        """Return a copy of the model that can also recommend the unrated items of `facts` or `vectors`.

        Other scores stay.
        """
        return model_of(lifecycle.add_items(fitted_of(self), facts, titles, vectors))

    def rank(self, query: Query) -> Ranked:
        """Do what `recommend` does, without making a frame."""
        return fitted_of(self).rank(query)

    def recommend(
        self,
        user: Any = None,
        n: int = 10,
        *,
        history: Any = None,
        attributes: Any = None,
        context: Any = None,
        allow: Any = None,
        deny: Any = None,
        only: Any = None,
        exclude: Any = None,
        at_most: Mapping[str, int] | None = None,
        mute: Any = None,
        boost: Any = None,
        pin: Any = None,
        apart: Any = None,
        seen: Seen = "exclude",
        diversity: float = 0,
        offset: int = 0,
        explain: Explain = False,
        wording: Any = None,
        min_people: int = MIN_PEOPLE,
    ) -> pd.DataFrame:
        """Return the best `n` items for each user: user, item, rank, score, personal and title.

        Of equal scores, the item with more ratings comes first, and then the lower id. Someone of whom the
        model knows nothing gets popular items, with `personal` false.

        Args:
            user: One id, a list of them, or None for everyone.
            history: The items that someone new liked, the latest last; or a table of ratings or events, for
                one person or many. Beside `user`, it adds to what the model knows of them.
            attributes, context: Values by the names of their columns, such as {"country": "France"}, or a table
                with a row for each user. Alone, they stand for someone new. An unseen value counts for nothing.
            allow, deny: The only items that may be listed, and items that may not. A mapping from users to
                lists, or a table of user and item, gives each person their own candidates in `allow`.
            only: Facts that an item must all have, such as "genre: Comedy" or "price < 5". An inner list is
                any of its facts.
            exclude: Facts or comparisons, any one of which keeps an item out.
            at_most: The most items in a list that may share an object, by predicate: {"director": 2}.
            mute, boost: Facts that the person wants less or more of, and items of the history to count nothing
                or more. With a strength, as in {"margin > 50": 0.2}, a boost is the shop's own rule.
            pin: Items to put at set ranks: [{"item": "22423", "rank": 1, "until": "2027-01-31"}]. A pin or
                a shop's boost adds the column `promoted`.
            apart: Groups of facts that may not meet in one list: [["category: Toys", "category: Knives"]].
            seen: "exclude" the items of the history, "include" them, or list "only" them. "again" lists only
                what the person owns, and "not-owned" leaves out only that.
            offset: How many places to skip, for a later page.
            diversity: From 0 to 1: how far an item moves down for being like those above it. Scores stay.
            explain: True adds each item's themes, in a column `reason`. "short" puts one sentence for the
                customer there, and adds `reason_items` and `reason_facts`.
            wording: A file of templates for the reasons, or what `read_wording` made of one.
            min_people: No reason cites a count of fewer other people. At least 5.
        """
        steering = allow, deny, only, at_most, mute, boost, seen, diversity
        later = exclude, pin, apart, offset, attributes, context
        query = Query(user, n, history, *steering, explain, wording, min_people, *later)
        return fitted_of(self).rank(query).frame()

    def shelves(self, user: Any = None, n: int = 10, *, shelves: int = 5, **options: Any) -> pd.DataFrame:
        """Return one person's recommendations under their themes: up to `shelves` lists of up to `n`.

        It takes the options of `recommend`, and gives the columns of its short reasons, and `shelf`.
        """
        return (
            fitted_of(self)
            .shelves(Query.of(user=user, n=n, **options), check_count("shelves", shelves, 1))
            .frame()
        )

    def explain(
        self,
        user: Any = None,
        item: Any = None,
        *,
        history: Any = None,
        versus: Any = None,
        mute: Any = None,
        boost: Any = None,
        seen: Seen = "exclude",
        wording: Any = None,
        min_people: int = MIN_PEOPLE,
        **rules: Any,
    ) -> Explanation:
        """Take apart the score that `recommend` gives one item for one person.

        With `versus`, another item, it is the difference of the two scores that is explained.
        With the other rules of `recommend`, such as `only`, the result tells its `rank` under them, or what
        has it `left_out`. It takes `attributes` and `context` too.
        """
        query = Query.of(
            user=user,
            history=history,
            mute=mute,
            boost=boost,
            seen=seen,
            wording=wording,
            min_people=min_people,
            **rules,
        )
        return fitted_of(self).explain(query, item, versus)

    def similar(self, item: Any, n: int = 10, **options: Any) -> pd.DataFrame:
        """Return the `n` items most like this one: item, rank, score and title.

        It takes the options of `recommend`, but for those about a person: user, history, mute and seen.
        """
        return fitted_of(self).similar(item, Query.about_items(n=n, **options)).frame()

    def together(self, items: Any, n: int = 10, **options: Any) -> pd.DataFrame:
        """Return the `n` items that best go with a basket: item, rank, score and title.

        It takes the options of `similar`.
        """
        return fitted_of(self).together(replace(Query.about_items(n=n, **options), history=items)).frame()

    def score(
        self, pairs: Any, *, history: Any = None, attributes: Any = None, context: Any = None
    ) -> pd.DataFrame:
        """Return the score of each pair of a user and an item, in their order: user, item and score.

        It is the score that `recommend` gives, also for an item that the person has seen. An unknown item gets NaN.

        Args:
            pairs: A table of user and item, or a list of such pairs.
            history: Ratings or events that add to what the model knows of those users.
            attributes, context: As for `recommend`.
        """
        return scoring_pairs.score(
            fitted_of(self), pairs, Query(history=history, attributes=attributes, context=context)
        )

    def audience(
        self,
        item: Any,
        n: int = 100,
        *,
        users: Any = None,
        history: Any = None,
        seen: Seen = "exclude",
        explain: Explain = "short",
        wording: Any = None,
        min_people: int = MIN_PEOPLE,
    ) -> pd.DataFrame:
        """Return the `n` people most likely to want an item: user, item, rank, score, title and their reasons.

        Args:
            users: The only people to choose from, such as those who agreed to be told. By default it is everyone.
            seen: As for `recommend`, so by default nobody who has seen the item is among them.
        """
        query = Query(users, n, history, seen=seen, explain=explain, wording=wording, min_people=min_people)
        return scoring_pairs.audience(fitted_of(self), item, query)

    def overview(
        self,
        n: int = 10,
        *,
        seen: Seen = "exclude",
        test: Any = None,
        groups: Any = None,
        sample: int = 200,
        seed: int = 0,
    ) -> "Report":
        """Report what carries everyone's lists, how much of the catalog they show, and how accurate they are for whom.

        The result prints, has its figures in `tables`, and writes a page with `save("overview.html")`.

        Args:
            test: Later ratings or events to measure against. Without it, the model is fitted again without
                a fifth of each history, which takes as long as `refit`.
            groups: A group for each user, or a table with the column user and one for each way to group them.
                By default they are the model's attributes.
            sample: The number of people whose scores are taken apart.
        """
        from whyrec.experiments.overview import overview

        return overview(fitted_of(self), n, seen, test, groups, sample, seed)

    def get_params(self, deep: bool = True) -> dict[str, object]:
        """Return the settings by name, as scikit-learn's estimators give them.

        No setting holds a model, so `deep` is idle.
        """
        return settings_of(self)

    def set_params(self: Self, **settings: Any) -> Self:
        """Change settings for the next `fit`, and return the model itself. What it has learned stays until then."""
        for name in settings.keys() - (own := settings_of(self)):
            raise InputError(f"{type(self).__name__} has no setting {name!r}.{did_you_mean(name, own)}")
        vars(self).update(settings_of(replace(self, **settings)))
        return self

    def __sklearn_clone__(self: Self) -> Self:
        return replace(self)

    def find(self, title: str) -> Id:
        """Return the id of the item with this title, whatever its case, and with or without its year.

        Text that is no title is tried as an id.
        """
        catalog = fitted_of(self).catalog
        return catalog.items.plain[catalog.find(id_key(title))]

    def describe(self, item: Any, n: int = 10) -> pd.DataFrame:
        """Return an item's strongest features: feature, predicate, object, weight, and tfidf before any training."""
        return fitted_of(self).feature_space.describe(fitted_of(self).catalog.number(item), n)

    def profile(self, user: Any = None, n: int = 10, *, history: Any = None) -> pd.DataFrame:
        """Return a person's strongest features, with the columns of `describe`."""
        fitted = fitted_of(self)
        request, known = fitted.one_person(Query(user, history=history)), fitted.known
        if history is None and known and known.users.number(user) < 0:
            raise InputError(f"The model has no user {user!r}. For someone new, give history=.")
        return fitted.feature_space.profile(request.histories, n)

    def save(self, path: PathLike, *, histories: bool = True) -> None:
        """Write one file that `whyrec.load` opens. An earlier file stays whole until the new one is.

        Args:
            histories: False leaves out who rated what. The model then needs `history=` for every request.
        """
        if fitted_of(self).method.needs_histories and not histories:
            raise InputError(
                f"{type(self).__name__} scores by other users' ratings, so it can't be saved without them. "
                "Fit Auto or another item-to-item model."
            )
        saving.save(fitted_of(self), path, histories)

    def summary(self) -> str:
        """Say what the model was fitted on, and what it chose."""
        fitted = fitted_of(self)
        notes = *fitted.method.notes(fitted.learned), *fitted.traits.notes
        notes += (fitted.catalog.vectors.verdict,) if fitted.catalog.vectors else ()
        return "\n".join([f"{fitted.method.settings!r}: {data_summary(fitted)}", *notes])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in changed_settings(self).items())})"

    def _repr_html_(self) -> str:
        from whyrec.report.notebook import text_html

        return text_html(self.summary() if self._fitted else f"{self!r}, not fitted")


inherit_args(Model)


# The other layers reach a model's state through these functions, so that `dir(model)` stays short.


def fitted_of(model: Model) -> Fitted:
    if model._fitted is None:
        raise InputError(f"This {type(model).__name__} is not fitted yet. Call fit(ratings) first.")
    return model._fitted


def attach(model: Self, fitted: Fitted) -> Self:
    """Give this model that state, and return it."""
    model._fitted = fitted
    return model


def model_of(fitted: Fitted) -> Any:
    """Make a new model with this state, of the class and the settings that it was fitted with."""
    model: Any = replace(fitted.method.settings)
    return attach(model, fitted)


def varied(model: Self, settings: Mapping[str, Any] | None = None, **state: Any) -> Self:
    """Return a fitted copy, with other settings that play no part in learning, or with other fields of `Fitted`."""
    return model_of(replace(fitted_of(model), method=method_of(model, **settings or {}), **state))
