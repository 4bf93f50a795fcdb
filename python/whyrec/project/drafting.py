"""What `whyrec init` finds out about the data, before it writes a project file."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from whyrec.data import likely_fees, meeting, rdf, read_dataset
from whyrec.data.nouns import propose
from whyrec.data.plans.names import Fit, fit_of, name_of, words
from whyrec.data.plans.opening import open_table
from whyrec.data.plans.plan import Answer, Doubt, Plan
from whyrec.data.plans.sample import Sample
from whyrec.data.plans.sniffing import Sniffed, sniff
from whyrec.data.products import is_order_log
from whyrec.data.tables.columns import KEY, Hints, is_attribute
from whyrec.data.tables.formats import table_from
from whyrec.data.tables.table import Table, named, shown
from whyrec.data.tables.values import are_empty, first_filled, texts
from whyrec.data.tables.vendors import vendor_of, with_published_header
from whyrec.data.titles import keyed, title_column
from whyrec.data.traits import key_of_people
from whyrec.domain.ids import id_keys
from whyrec.errors import InputError, collected, unvoiced
from whyrec.project.settings import spelling_as_keys

Ask = Callable[[Doubt], Mapping[str, Any] | None]  # It gives the settings that the user chose, if any.

_PICTURE = re.compile(r"(?i).+\.(?:jpe?g|png|webp|gif|avif|svg)(?:[?,|;].*)?")


@dataclass
class Findings:
    source: Any  # The events come from here. It is None for a new shop, which has only a catalog.
    sniffed: Sniffed
    settings: dict[str, Any]  # The user said this, as keywords of `read_dataset`.
    catalogs: list[Any] = field(default_factory=list)
    users: Any = None
    user_key: str | None = None
    # These are keywords of `read_dataset`, and the noun.
    catalog: dict[str, Any] = field(default_factory=dict)
    catalog_doubts: list[Doubt] = field(default_factory=list)
    price: str | None = None
    context: list[str] = field(default_factory=list)
    fees: list[str] = field(default_factory=list)
    verb: str | None = None
    notes: list[str] = field(default_factory=list)  # A trial reading gave these warnings.
    fault: str | None = None  # This error stopped it.

    @property
    def doubts(self) -> list[Doubt]:
        return [*self.sniffed.doubts, *self.catalog_doubts]


def find_out(
    events: Any, others: Sequence[Any], settings: Mapping[str, Any], ask: Ask | None = None, users: Any = None
) -> Findings:
    """`others` are catalogs, graphs and a table of people, in any order. Each source is a path or a table."""
    encoding, given_users = settings.get("encoding") or "utf-8", users
    with unvoiced():
        catalogs, described, users = _told_apart(others, users, encoding)
        found = _settled(events, dict(settings), lambda: meeting.ids_in(described, encoding, {}), ask)
        if _is_a_catalog(found.sniffed):
            if log := next(filter(partial(_is_a_log, encoding=encoding), catalogs), None):
                rest = [each for each in others if each is not log]
                return find_out(log, [events, *rest], settings, ask, given_users)
            found = Findings(None, replace(found.sniffed, doubts=[]), {})
            catalogs, described = (
                [events, *catalogs],
                [table_from(events, "The catalog", encoding), *described],
            )
        found.catalogs, found.users = catalogs, users
        if found.users is not None:
            found.user_key = key_of_people(table_from(found.users, "The users", encoding))
        _find_circumstances(found)
        try:
            for table in described[:1]:
                _describe_catalog(found, with_published_header(table), ask)
            for table in described[1:]:
                _add_private(found, table)
        except InputError as error:
            found.fault = str(error)
    if found.source is not None and not found.fault and not any(doubt.stops for doubt in found.doubts):
        with spelling_as_keys():
            _try_reading(found)
    return found


def _is_a_catalog(sniffed: Sniffed) -> bool:
    """Tell whether a table describes each item once, and has no sign that somebody did something with it."""
    table, plan = sniffed.table, sniffed.plan
    keys = KEY.matches(table.names)[:1] or plan.columns_of("item")
    if not table.headed or not keys or plan.column("basket") or plan.item_lists:
        return False
    has_title = bool(title_column(table, keys[0], Hints()))
    if plan.column("user") and (
        not has_title or any(map(plan.column, ("timestamp", "rating", "event", "quantity")))
    ):
        return False
    ids = table.frame[keys[0]][~are_empty(table.frame[keys[0]])]
    is_described = has_title or any(is_attribute(name) or fit_of("price", name) for name in table.names)
    return is_described and (len(texts(ids)[1]) == len(ids) or vendor_of(table).family is not None)


def _is_a_log(source: Any, encoding: str) -> bool:
    """Tell whether a file that came after a catalog holds what people did."""
    if rdf.is_graph(source):
        return False
    sniffed = sniff(table_from(source, "The events", encoding), Plan())
    plan = sniffed.plan
    has_ids = sniffed.table.headed and plan.column("item") and (plan.column("user") or plan.column("basket"))
    return bool(has_ids) and not _is_a_catalog(sniffed)


def _is_about_people(table: Table) -> bool:
    key = key_of_people(table)
    if fit_of("user", key) is not None:
        return not any(fit_of("item", name) in (Fit.EXACT, Fit.SURE) for name in table.names)
    personal = [name for name in table.names if name_of(name).own & words("catalog", "personal")]
    return len(personal) >= 2 and not any(
        name_of(name).own & {"price", "brand", "title", "sku"} for name in table.names
    )


def _settled(
    events: Any, settings: dict[str, Any], known_items: Callable[[], set[str]], ask: Ask | None
) -> Findings:
    """Sniff, and ask about each doubt. An answer may settle others, or bring new ones to light."""
    given = Plan.of(**settings)
    table = open_table(events, given, "The events")
    found, asked = Findings(events, sniff(table, given, known_items), settings), set[str]()
    if _is_a_catalog(found.sniffed):
        return found
    while ask and (left := [each for each in found.doubts if each.answers and each.text not in asked]):
        doubt = max(left, key=lambda each: each.stops)
        fault = ""
        while answer := ask(replace(doubt, text=fault or doubt.text)):
            try:
                changed = Plan.of(**(settings := _with_answer(found.settings, answer)))
                own = table if changed.form == given.form else open_table(events, changed, "The events")
                found = Findings(events, sniff(own, changed, known_items), settings)
            except InputError as error:  # A slip of the pen must not lose the earlier answers.
                fault = f"That didn't work: {error}"
            else:
                table, given = own, changed
                break
        asked.add(doubt.text)
    return found


def _with_answer(settings: Mapping[str, Any], answer: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings with this answer, which adds to those that hold several values."""
    merged = {**settings, **answer}
    for name in answer.keys() & {"kinds", "skip", "returns"}:
        merged[name] = {**(settings.get(name) or {}), **answer[name]}
    if "ignore_columns" in answer:
        merged["ignore_columns"] = [*(settings.get("ignore_columns") or ()), *answer["ignore_columns"]]
    return merged


def _find_circumstances(found: Findings) -> None:
    table, plan = found.sniffed.table, found.sniffed.plan
    if not plan.events or not table.headed:
        return
    sample = Sample(table.frame)
    free = [name for name in table.names if name not in (*plan.used, *plan.ignore)]
    prices = [name for name in free if fit_of("price", name) is not None and sample[name].are_numbers]
    found.price = max(
        prices, key=lambda name: len(name_of(name).all & {"unit", "item", "line", "lineitem"}), default=None
    )
    for name in free:
        said = name_of(name).all - words("names", "id", "name") - {"type", "category", "geo", "sale", "order"}
        if (
            said
            and said <= words("catalog", "context")
            and name_of(name).own - words("names", "id")
            and 1 < len(sample[name]) <= min(500, sample[name].rows / 5)
        ):
            found.context.append(name)


def _told_apart(sources: Sequence[Any], users: Any, encoding: str) -> tuple[list[Any], list[Table], Any]:
    """Return the sources about items, the tables among those, and the source about people."""
    catalogs, tables = [], []
    for source in sources:
        table = None if rdf.is_graph(source) else table_from(source, "The catalog", encoding)
        if table and users is None and _is_about_people(table):
            users = source
            continue
        catalogs.append(source)
        if table:
            tables.append(table)
    return catalogs, tables, users


def _describe_catalog(found: Findings, table: Table, ask: Ask | None) -> None:
    if len(table.names) < 2 or {"predicate", "object"} <= set(table.names) or not table.headed:
        return
    items = found.sniffed.plan.columns_of("item")
    rated = texts(first_filled(found.sniffed.table.frame, items))[1].to_numpy() if items else ()
    if is_order_log(table):
        return
    with collected() as doubts:
        table, item = keyed(table, Hints(rated))
    title = title_column(table, item, Hints())
    sample, others = Sample(table.frame), [name for name in table.names if name not in (item, title)]
    found.catalog = {
        "id_column": None if doubts else item,  # A fit then goes on warning.
        "title_column": title,
        "image": next((name for name in others if _holds_pictures(name, sample)), None),
        "private": [name for name in others if _is_private(name, sample)],
    }
    _find_family(found, table, others, sample, ask)


def _add_private(found: Findings, table: Table) -> None:
    sample = Sample(table.frame)
    private = [name for name in table.names if _is_private(name, sample)]
    found.catalog["private"] = list(dict.fromkeys([*found.catalog.get("private", ()), *private]))


def _is_private(name: str, sample: Sample) -> bool:
    return bool(name_of(name).own & words("catalog", "private")) and len(sample[name]) > 0


def _find_family(found: Findings, table: Table, names: list[str], sample: Sample, ask: Ask | None) -> None:
    """Take a column whose name says that it groups variants. Ask about one that only looks so."""
    groups = [name for name in names if 0 < len(sample[name]) < sample[name].rows]
    of_vendor = named(vendor_of(table).family or "", table.names)
    sure = next((name for name in groups if _names_a_family(name) or name == of_vendor), None)
    found.catalog["family"] = sure
    maybe = [name for name in groups if _may_be_family(name, sample)]
    if sure is None and maybe:
        _doubt_family(found, maybe[0], ask)
    if found.catalog["family"] == "none":
        found.catalog["family"] = None


def _may_be_family(name: str, sample: Sample) -> bool:
    is_named_so = bool(KEY.matches([name]) or name_of(name).own & words("catalog", "maybe_family"))
    has_small_groups = sample[name].rows < 8 * len(sample[name])
    return is_named_so and has_small_groups and fit_of("item", name) != Fit.LIKELY


def _doubt_family(found: Findings, name: str, ask: Ask | None) -> None:
    doubt = Doubt(
        f"several items share each {shown(name)}, as the sizes or colors of one product do.",
        [
            Answer("To list only one of each", {"family": name}),
            Answer("If they are different products", {"family": "none"}),
        ],
    )
    if ask and (answer := ask(doubt)):
        found.catalog |= answer
    else:
        found.catalog_doubts.append(doubt)


def _holds_pictures(name: str, sample: Sample) -> bool:
    cells = sample[name]
    if not len(cells):
        return False
    is_named = bool(name_of(name).own & words("catalog", "image"))
    return cells.share(cells.texts.str.fullmatch(_PICTURE)) > 0.5 or (
        is_named and cells.texts.str.match(r"\W*https?://").all()
    )


def _names_a_family(name: str) -> bool:
    said = name_of(name).own - words("names", "id") - {"item", "product", "sku", "asin"}
    return said in ({"parent"}, {"handle"}) or (
        said == {"group"} and "item" in name_of(name).own and "id" in name_of(name).own
    )


def _try_reading(found: Findings) -> None:
    """Read all of it, as a fit would. That shows whether the ids meet, and which items are fees."""
    table = found.sniffed.table
    keywords = {name: value for name, value in found.catalog.items() if value}
    try:
        with unvoiced(), collected() as warnings:
            own = replace(table, frame=table.frame.copy(deep=False))
            data = read_dataset(
                own,
                found.catalogs or None,
                like=found.sniffed.plan,
                catalog_encoding=found.settings.get("encoding"),
                **keywords,
            )
    except InputError as error:
        found.fault = str(error)
        return
    found.notes = [said for said in warnings if not any(doubt.text in said for doubt in found.doubts)]
    found.catalog["noun"], verb = propose(table.names, data.facts, data.titles)
    plan = found.sniffed.plan
    if (
        not any(map(plan.column, ("event", "basket", "quantity")))
        and fit_of("rating", plan.column("rating") or "") is None
    ):
        found.verb = verb
    if plan.events:
        found.fees = id_keys(likely_fees(data.ratings, data.titles)).tolist()
