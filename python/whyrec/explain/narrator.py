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
from whyrec.explain.citations import Citations
from whyrec.explain.discretion import Discretion
from whyrec.explain.evidence import Evidence
from whyrec.explain.labels import Labels
from whyrec.explain.phrases import Phrase, Phrases
from whyrec.explain.standing import popular_among
from whyrec.explain.tags import Tags
from whyrec.explain.terms import Terms
from whyrec.explain.typical import OF_SUBJECTS, OF_TAGS, typical, without_strays
from whyrec.explain.wording import Wording, english, read_wording
from whyrec.explain.worth import worth_of_facts
from whyrec.kernels import Lists

AGAIN = 0.3  # What is left of a reason's appeal each time that a list has given it.
SHORT_COLUMNS = ("reason", "reason_items", "reason_facts")

_TOPS = (5, 10, 100)  # of the usual scales of ratings
_MOST_POPULAR = 0.9  # An item with more fans than this share of the others is among the most popular.
_LOW = 0.75  # A rating under this part of a like is low: under 3 of 5, or under 6 of 10.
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
    reads_well: np.ndarray
    works: np.ndarray
    popular_among: np.ndarray
    low_below: float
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


def _low_below(like_from: float | None) -> float:
    return -np.inf if like_from is None else min(like_from, _LOW * like_from)


class Narrator:
    def __init__(self, catalog: Catalog, evidence: Evidence, wording: Wording):
        self.catalog, self.evidence, self.wording = catalog, evidence, wording
        self.terms, self.discretion = Terms.of(catalog, wording), Discretion(catalog, wording)
        self._citations = Citations.of(catalog, self.terms.noun == "product", self.discretion.stop_words)
        self.titles, self.low_below = self._citations.names, _low_below(catalog.like_from)
        self._tags = Tags(catalog, wording, self.discretion.stop_words)
        self._labels = Labels(catalog.facts)
        self.phrases = Phrases(catalog, wording, self.terms, self._tags, self._labels).allowed_by(
            self.discretion
        )
        self.printable = self.discretion.printable(self.titles)
        self.citable = self.discretion.citable(self.printable)
        labels = catalog.items.plain, list(zip(catalog.facts.predicates, catalog.facts.objects, strict=True))
        self.native = _core.Narrator(self._tables(), self._words(), labels)

    def _central(self, holds: sparse.csr_array) -> sparse.csr_array:
        """Keep the facts that describe their items. A file of format 1 or 2 has nothing to judge that by."""
        if (company := self.evidence.company) is not None:
            holds = typical(holds, self._tags.free, OF_TAGS, company)
            holds = typical(holds, self._labels.encyclopedic, OF_SUBJECTS, company)
            if self.terms.noun != "product":
                holds = without_strays(holds, self.catalog, self.titles, company)
        holds.eliminate_zeros()
        return holds.sorted_indices()

    def _tables(self) -> _Tables:
        catalog, evidence, size = self.catalog, self.evidence, len(self.catalog)
        worth, by_facts = worth_of_facts(
            catalog.facts, self.phrases, evidence.lift, self._labels.encyclopedic
        )
        named = self._central(sparse.csr_array(catalog.facts.unified.multiply(by_facts > 0)))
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
            facts=kernels.raw(named),
            worth=worth,
            worth_by_facts=by_facts,
            citable=self.citable,
            reads_well=self._citations.reads_well & self.printable,
            works=self._citations.works,
            popular_among=popular_among(named, by_facts, evidence.fans),
            low_below=self.low_below,
            namesakes=self._citations.namesakes,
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
            [
                title if shown else ""
                for title, shown in zip(self.titles, self.printable.tolist(), strict=True)
            ],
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
