"""What a graph has to offer, whether it is streamed or held in memory."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Protocol

from whyrec.data.rdf.terms import Triple, iri_key, is_blank


class Graph(Protocol):
    name: str

    def select(
        self, subjects: Collection[str] | None, predicates: Collection[str] | None = None
    ) -> Iterator[Triple]:
        """Yield the triples with one of these subjects (by `iri_key`) and predicates. None stands for any."""


class MemoryGraph:
    def __init__(self, triples: Iterable[Triple], name: str) -> None:
        self.name = name
        self._about: dict[str, list[Triple]] = defaultdict(list)
        for triple in triples:
            self._about[iri_key(triple[0])].append(triple)

    def select(
        self, subjects: Collection[str] | None, predicates: Collection[str] | None = None
    ) -> Iterator[Triple]:
        for subject in self._about if subjects is None else subjects:
            for triple in self._about.get(subject, ()):
                if predicates is None or triple[1] in predicates:
                    yield triple


class UnionGraph:
    """Several graphs as one. Each keeps its blank nodes to itself, by a suffix that no label can hold."""

    def __init__(self, members: list[Graph]) -> None:
        self.members, self.name = members, ", ".join(member.name for member in members)

    def select(
        self, subjects: Collection[str] | None, predicates: Collection[str] | None = None
    ) -> Iterator[Triple]:
        for number, member in enumerate(self.members):
            end = f"#{number}"
            own = subjects and {key.removesuffix(end) if is_blank(key) else key for key in subjects}
            for subject, predicate, value in member.select(own, predicates):
                yield subject + end * is_blank(subject), predicate, value + end * is_blank(value)


def some_subject(graph: Graph) -> str | None:
    return next((subject for subject, _, _ in graph.select(None) if not is_blank(subject)), None)
