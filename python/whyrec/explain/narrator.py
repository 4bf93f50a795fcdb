"""All that may be said of one model in one wording, as tables from which the core makes the sentences."""

import string
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from whyrec import _core, kernels
from whyrec.caching import Lazy
from whyrec.domain.calendar import RECENT_DAYS
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.domain.titles import citation, first_alike, shared_name
from whyrec.explain.discretion import Discretion
from whyrec.explain.evidence import Evidence
from whyrec.explain.phrases import Phrase, Phrases
from whyrec.explain.tags import Tags
from whyrec.explain.terms import Terms
from whyrec.explain.wording import Wording, english, read_wording
from whyrec.explain.worth import worth_of_facts
from whyrec.kernels import Lists

AGAIN = 0.3  # What is left of a reason's appeal each time that a list has given it.
SHORT_COLUMNS = ("reason", "reason_items", "reason_facts")

_TOPS = (5, 10, 100)  # of the usual scales of ratings
_MOST_POPULAR = 0.9  # An item with more fans than this share of the others is among the most popular.
_MOST_WORDINGS = 16
_WORK = 2_000  # A list's reasons take about as long as this many multiply-adds for each amount.
_OF_ITEMS = ("low", "left_out", "ahead", "level")  # These answer `explain`, and are no reasons.

Template = tuple[list[tuple[str, str | None]], bool]


class Question(NamedTuple):
    """What a list answers, and so how its reasons speak."""

    min_people: float
    about: str = "person"  # or "item" or "basket", which then stands in the place of the history
    by_facts: bool = False  # Whether the scores come from facts alone.
    pinned: tuple[int, ...] = ()  # These items are not listed for their scores.


@dataclass(frozen=True, eq=False)
class _Tables:
    """See rust/core/src/reasons/mod.rs."""

    facts: tuple[Any, ...]
    worth: np.ndarray
    worth_by_facts: np.ndarray
    citable: np.ndarray
    namesakes: np.ndarray
    families: np.ndarray
    links: tuple[Any, ...]
    fans: np.ndarray
    recent: np.ndarray
    many_fans: int
    by_order: bool
    like_from: float
    usual: int
    cart: int
    purchase: int


@dataclass(frozen=True, eq=False)
class _Words:
    """See rust/core/src/reasons/sentences.rs."""

    templates: dict[str, Template]
    titles: list[str]
    phrases: dict[int, Phrase]
    verbs: list[str]
    rated: str
    chose: str
    conjunction: str
    thousands: str
    numbers: list[str]
    months: list[str]
    top: float | None
    now: float | None


def _is_capitalized(template: str) -> bool:
    """A title keeps its own case."""
    return template.startswith("{") and not template.startswith(("{item", "{other"))


def _compiled(template: str, known: dict[str, Any]) -> Template:
    """Its texts, each with the name that follows it. The known names become text."""
    pieces: list[tuple[str, str | None]] = []
    for text, name, _, _ in string.Formatter().parse(template):
        pieces.append((f"{text}{known[name]}", None) if name in known else (text, name))
    return pieces, _is_capitalized(template)


def _cited_titles(catalog: Catalog) -> list[str]:
    """Return each item's name in a sentence. Nobody is told their size, so a family goes by its shared name."""
    titles = [catalog.title(item) for item in range(len(catalog))]
    if catalog.families is not None and catalog.titles:
        members: dict[int, list[str]] = {}
        for first, title in zip(catalog.families.tolist(), titles, strict=True):
            members.setdefault(first, []).append(title)
        names = {first: shared_name(each) for first, each in members.items() if len(each) > 1}
        titles = [
            names.get(first) or own for first, own in zip(catalog.families.tolist(), titles, strict=True)
        ]
    return list(map(citation, titles))


class Narrator:
    def __init__(self, catalog: Catalog, evidence: Evidence, wording: Wording):
        self.catalog, self.evidence, self.wording = catalog, evidence, wording
        self.terms, self.discretion = Terms.of(catalog, wording), Discretion(catalog, wording)
        self.titles = _cited_titles(catalog)
        self._tags = Tags(catalog, wording, self.discretion.stop_words)
        self.phrases = Phrases(catalog, wording, self.terms, self._tags).allowed_by(self.discretion)
        self.citable = self.discretion.items(self.titles)
        labels = catalog.items.plain, list(zip(catalog.facts.predicates, catalog.facts.objects, strict=True))
        self.native = _core.Narrator(self._tables(), self._words(), labels)

    def _tables(self) -> _Tables:
        catalog, evidence, size = self.catalog, self.evidence, len(self.catalog)
        worth, by_facts = worth_of_facts(catalog.facts, self.phrases, evidence.lift)
        named = sparse.csr_array(catalog.facts.unified.multiply(by_facts > 0))
        named.eliminate_zeros()
        links = evidence.links
        links = kernels.csr(
            links.data, links.indices, np.pad(links.indptr, (0, size - catalog.rated), "edge"), size
        )
        families = np.arange(size, dtype=np.int32) if catalog.families is None else catalog.families
        recent = catalog.calendar and catalog.calendar.recent
        if recent is not None:
            # Recent buyers are counted by the size, so a family's sentence tells of all its fans instead.
            recent = recent * (np.bincount(families)[families] == 1)[: catalog.rated]
        return _Tables(
            facts=kernels.raw(self._tags.typical(named, evidence.company).sorted_indices()),
            worth=worth,
            worth_by_facts=by_facts,
            citable=self.citable,
            namesakes=first_alike(self.titles),
            families=families,
            links=kernels.raw(links),
            fans=evidence.fans.astype(np.uint32),
            recent=np.array(() if recent is None else recent).astype(np.uint32),
            many_fans=int(np.quantile(evidence.fans, _MOST_POPULAR)) + 1,
            by_order=evidence.by_order,
            like_from=-np.inf if catalog.like_from is None else catalog.like_from,
            usual=self.terms.usual,
            cart=catalog.kinds.code("cart"),
            purchase=catalog.kinds.code("purchase"),
        )

    def _words(self) -> _Words:
        catalog, nouns, verbs = self.catalog, self.wording.nouns, self.wording.verbs
        known: dict[str, Any] = self.terms.names | {"days": RECENT_DAYS}
        sentences = self.wording.sentences
        templates = {
            key: _compiled(each, known)
            for key, each in sentences.items()
            if key not in _OF_ITEMS and not key.startswith("trait_")
        }
        if catalog.calendar:  # Any kind of event is a neighbor's vote.
            templates["neighbors"] = _compiled(sentences["neighbors"], known | {"they_did": verbs["other"]})
        if self.terms.fans != "fans" or catalog.like_from is None:
            # "27 of its 77 players played this too" is clumsy, so only likes get the English sentence with counts.
            is_usual = sentences["people"] == english().sentences["people"]
            templates["people"] = templates["people_some" if is_usual else "people"]
        for key in ("twice", "times"):  # These stand within a sentence.
            templates[key] = templates[key][0], False
        return _Words(
            templates,
            self.titles,
            self.phrases,
            self.terms.verbs,
            verbs["rating"],
            verbs["other"],
            nouns["and"],
            nouns["thousands"],
            nouns["numbers"],
            nouns["months"],
            catalog.top_rating if catalog.top_rating in _TOPS else None,
            catalog.calendar.now if catalog.calendar else None,
        )

    def say(self, template: str, **names: str) -> str:
        """A heading, or a sentence that gives no reason."""
        text = template.format_map(self.terms.names | names)
        if template.endswith("}.") and text[-2] in ".?!…":  # as after "Monsters, Inc."
            text = text[:-1]
        return text[:1].upper() + text[1:] if _is_capitalized(template) else text

    def columns(
        self,
        histories: Histories,
        lists: Lists,
        amounts: np.ndarray,
        question: Question,
        short: bool,
        threads: int | None,
    ) -> dict[str, list[Any]]:
        """What `explain=` adds to lists whose scores have no parts but these amounts and popularity.

        The amounts are history by candidates for each list, flat and end to end.
        """
        batch = native_batch(histories, lists, amounts, question)
        count = kernels.threads_for(threads, _WORK * len(amounts)) if len(lists.lengths) > 1 else 0
        if short:
            return dict(zip(SHORT_COLUMNS, self.native.shorts(batch, AGAIN, count), strict=True))
        return {"reason": self.native.lines(batch, count)}


def native_batch(
    histories: Histories, lists: Lists, amounts: np.ndarray, question: Question
) -> tuple[Any, ...]:
    events = histories.events
    own = events and (events.offsets, events.kinds, events.weights, events.times)
    asked = question.about, question.by_facts, question.min_people
    return histories.pattern, histories.ratings, own, *lists, amounts, *asked


class Narrators:
    """One catalog's narrators, each built when its wording is first asked for."""

    def __init__(self, catalog: Catalog, evidence: Lazy[Evidence]):
        self.catalog, self.evidence = catalog, evidence
        self._built: dict[Wording, Narrator] = {}

    def of(self, wording: Any) -> Narrator:
        if not isinstance(wording, Wording):
            wording = english() if wording is None else read_wording(wording)
        if (narrator := self._built.get(wording)) is None:
            if len(self._built) >= _MOST_WORDINGS:
                self._built.clear()
            narrator = self._built[wording] = Narrator(self.catalog, self.evidence(), wording)
        return narrator
