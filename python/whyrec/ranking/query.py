"""What is asked of a model, in the forms that callers find handy."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, get_args

from whyrec.domain.request import Explain, Seen
from whyrec.errors import InputError, check_choice, check_count, check_number, did_you_mean

MIN_PEOPLE = 5

_SEEN = get_args(Seen)


@dataclass(frozen=True, eq=False)
class Query:
    """Who is asking, and for what. The fields are the arguments of `Model.recommend`.

    >>> import whyrec
    >>> model = whyrec.ItemKNN().fit(whyrec.datasets.load("sample").ratings)
    >>> len(model.rank(whyrec.Query("42", n=3)).items)
    3
    """

    user: Any = None
    n: int = 10
    history: Any = None
    allow: Any = None
    deny: Any = None
    only: Any = None
    at_most: Mapping[str, int] | None = None
    mute: Any = None
    boost: Any = None
    seen: Seen = "exclude"
    diversity: float = 0
    explain: Explain = False
    wording: Any = None
    min_people: int = MIN_PEOPLE
    exclude: Any = None
    pin: Any = None
    apart: Any = None
    offset: int = 0
    attributes: Any = None
    context: Any = None

    def __post_init__(self) -> None:
        if type(self.n) is not int or self.n < 1:
            check_count("n", self.n, 1)
        if type(self.offset) is not int or self.offset < 0:
            check_count("offset", self.offset, 0)
        check_choice("seen", self.seen, _SEEN)
        if self.diversity != 0:
            check_number("diversity", self.diversity, 0, 1, whole=False)
        if self.min_people is not MIN_PEOPLE:
            check_number("min_people", self.min_people, MIN_PEOPLE)
        if isinstance(self.explain, str) and self.explain != "short":
            raise InputError(f"explain is {self.explain!r}. Give True, False or 'short'.")

    @classmethod
    def of(cls, **options: Any) -> "Query":
        names = [each.name for each in fields(cls)]
        for name in options.keys() - names:
            raise InputError(f"There is no option {name!r}.{did_you_mean(name, names)}")
        return cls(**options)

    @classmethod
    def about_items(cls, **options: Any) -> "Query":
        for name in options.keys() & {"user", "history", "mute", "seen", "attributes", "context"}:
            raise InputError(f"{name}= is about a person, so it is for recommend. Leave it out.")
        return cls.of(**options)
