"""The results of a SPARQL SELECT query, as JSON, XML or TSV."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple
from xml.etree import ElementTree

from whyrec.data.rdf.terms import (
    IRI_TOKEN,
    LABEL,
    LITERAL_TOKEN,
    Triple,
    from_token,
    is_literal,
    literal,
    literal_parts,
    whole_characters,
)
from whyrec.data.tables.table import Table
from whyrec.errors import InputError, counted, log
from whyrec.files import PathLike

_XML = "{http://www.w3.org/2005/sparql-results#}"
XML_ROOT = _XML + "sparql"
_PREDICATE = {"p", "pred", "predicate", "prop", "property", "rel", "relation"}
_SUBJECT = {"s", "subj", "subject", "item"}
_OBJECT = {"o", "obj", "object", "value"}


class Results(NamedTuple):
    variables: list[str]
    rows: list[dict[str, str]]  # A row lacks the variables that are unbound.


def _term(kind: str, value: str, language: str | None, datatype: str | None) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    if kind in ("literal", "typed-literal"):  # The second is Virtuoso's.
        return whole_characters(literal(value, language, datatype))
    return whole_characters({"uri": "", "bnode": "_:"}[kind] + value.strip())


def _not_results(name: PathLike) -> InputError:
    return InputError(f"{name} is not the whole result of a SPARQL SELECT query. Export the result again.")


def from_json(document: Any, name: PathLike) -> Results:
    try:
        rows = [
            {
                variable: _term(node["type"], node["value"], node.get("xml:lang"), node.get("datatype"))
                for variable, node in row.items()
            }
            for row in document["results"]["bindings"]
        ]
        return Results([whole_characters(variable) for variable in document["head"]["vars"]], rows)
    except (AttributeError, KeyError, TypeError, UnicodeError):
        raise _not_results(name) from None


def from_xml(content: bytes, name: PathLike) -> Results:
    """Read XML that `nested.check_xml` has passed."""

    def term(node: ElementTree.Element) -> str:
        language = node.get("{http://www.w3.org/XML/1998/namespace}lang")
        return _term(node.tag.removeprefix(_XML), node.text or "", language, node.get("datatype"))

    try:
        root = ElementTree.fromstring(content)
        rows = [
            {binding.attrib["name"]: term(binding[0]) for binding in row if len(binding)}
            for row in root.iter(_XML + "result")
        ]
        return Results([variable.attrib["name"] for variable in root.iter(_XML + "variable")], rows)
    except (ElementTree.ParseError, KeyError):
        raise _not_results(name) from None


def unescaped(table: Table) -> Table:
    """Results as TSV spell their terms as Turtle does, with escapes. Any other table stays as it is."""
    if table.separator != "\t" or not all(name.startswith("?") for name in table.names):
        return table

    def term(cell: str) -> str:
        if "\\" not in cell:
            return cell
        if re.fullmatch(f"{IRI_TOKEN}|{LITERAL_TOKEN}", cell):
            return from_token(cell)
        plain = '"' + cell.replace('"', '\\"') + '"'  # It lost its quotes when it was read as a cell.
        return literal_parts(plain)[0] if re.fullmatch(LITERAL_TOKEN, plain) else cell

    return replace(table, frame=table.frame.map(term))


def as_triples(results: Results, name: PathLike) -> Iterator[Triple]:
    """Read rows of subject, predicate and object; or of a subject and then one variable for each predicate.

    `?xLabel` or `?x_label` names `?x`, as in Wikidata's query service.
    """
    labels = _label_variables(results.variables)
    variables = [variable for variable in results.variables if variable not in labels]
    subject, predicate, values = _roles(variables, name)
    for row in results.rows:
        if subject not in row or (predicate and predicate not in row):
            continue
        if is_literal(row[subject]):
            raise InputError(
                f"{name}: ?{subject} holds {row[subject][:100]}, and the subject must be an IRI. "
                "Select the item's IRI first."
            )
        for variable in values:
            if variable in row:
                yield row[subject], row[predicate] if predicate else variable, row[variable]
        yield from _labels_in(row, labels)


def _label_variables(variables: list[str]) -> dict[str, str]:
    """Map each variable that holds labels to the variable whose values it names."""
    return {
        variable: base
        for variable in variables
        for base in (variable.removesuffix("Label"), variable.removesuffix("_label"))
        if base != variable and base in variables
    }


def _labels_in(row: dict[str, str], labels: dict[str, str]) -> Iterator[Triple]:
    for label, base in labels.items():
        if label in row and base in row and not is_literal(row[base]):
            yield row[base], LABEL, row[label]


def _listed(variables: list[str]) -> str:
    return ", ".join(f"?{variable}" for variable in variables)


def _roles(variables: list[str], name: PathLike) -> tuple[str, str | None, list[str]]:
    """Pick the variable of the subject, that of the predicate if there is one, and those of the objects."""
    if len(variables) < 2:
        raise InputError(
            f"{name} has {counted(len(variables), 'column')} ({_listed(variables)}) "
            "and so states no facts: the predicate and the object are missing. "
            "Select ?item ?predicate ?object, or ?item and then one variable for each predicate."
        )
    predicate = next((variable for variable in variables if variable.lower() in _PREDICATE), None)
    if predicate is None or len(variables) < 3:
        log.info(f"{name}: ?{variables[0]} is the subject, and each other variable is a predicate.")
        return variables[0], None, variables[1:]
    others = [variable for variable in variables if variable != predicate]
    subject = min(others, key=lambda v: (v.lower() not in _SUBJECT, v.lower() in _OBJECT))
    values = [variable for variable in others if variable != subject]
    if len(values) > 1:
        values = [variable for variable in values if variable.lower() in _OBJECT]
    if len(values) != 1:
        raise InputError(
            f"{name}: it isn't clear which of {_listed(others)} is the object of "
            f"?{predicate}. Name that variable ?object."
        )
    return subject, predicate, values
