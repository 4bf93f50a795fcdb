"""Findings to the text of a project file, with comments that say what is in doubt."""

import os
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from whyrec.data.plans.plan import PICKS, Doubt, Plan
from whyrec.data.plans.sample import Sample
from whyrec.data.sources import is_path
from whyrec.data.tables.table import listed
from whyrec.domain.kinds import DEFAULT_KINDS
from whyrec.errors import counted
from whyrec.project.drafting import Findings
from whyrec.project.settings import KEYS, line, lines_for
from whyrec.text import plain

_WIDTH = 108
_MOST_KINDS = 60

Origin = Mapping[str, Any]  # These keys say where a section's table comes from, if it is no file.


def written(found: Findings, path: Path, queries: Mapping[str, Origin]) -> str:
    """`queries` has the query and the database of each section that has them."""
    events = [_events(found, _origin(found.source, path, queries.get("events"))), _kinds(found)]
    sections = [
        _top(found),
        *(events if found.source is not None else ()),
        _catalog(found, _origin(found.catalogs, path, queries.get("catalog"))),
        _users(found, _origin(found.users, path, queries.get("users"))),
        _fit(found),
        _placements(),
    ]
    texts = ("\n".join(lines).strip() for lines in sections)
    return "\n\n".join(filter(None, texts)) + "\n"


def _comment(text: str) -> list[str]:
    indent = {"initial_indent": "# ", "subsequent_indent": "# "}
    return textwrap.wrap(plain(text), _WIDTH, break_long_words=False, break_on_hyphens=False, **indent)  # type: ignore[arg-type]


def _key(key: str, value: Any, remark: str = "") -> str:
    return f"{line(key, value):32}  # {plain(remark)}" if remark else line(key, value)


def _origin(sources: Any, path: Path, query: Origin | None) -> list[str]:
    files = [
        _from(path.parent, each)
        for each in (sources if isinstance(sources, list) else [sources])
        if is_path(each)
    ]
    lines = [line("source", files if len(files) > 1 else files[0])] if files else []
    for key, value in (query or {}).items():
        lines.append(
            line(key, _from(path.parent, value) if key == "database" and "://" not in value else value)
        )
    return lines


def _from(folder: Path, file: Any) -> str:
    """Spell a path as the project file has to."""
    whole = Path(file).expanduser()
    if whole.is_absolute() and not whole.is_relative_to(folder.absolute()):
        return whole.as_posix()
    return Path(os.path.relpath(whole, folder)).as_posix()


def _doubt(doubt: Doubt) -> Iterator[str]:
    """Each answer is a line that only needs its # taken off."""
    yield ""
    yield from _comment(f"DOUBT: {doubt.text}" + " A fit stops until this is settled." * doubt.stops)
    for when, settings in doubt.answers:
        yield from _comment(f"{when}:")
        for name, value in settings.items():
            if name == "kinds" and len(settings) > 1:
                yield "# and under [kinds]:"
            yield from (f"#   {each}" for each in _lines(name, value))


def _top(found: Findings) -> Iterator[str]:
    yield from _comment("What the data means. `whyrec fit` and `whyrec serve` read this file.")
    if found.doubts or found.fault:
        yield from _comment(
            'Settle each DOUBT: take the # off the lines of one answer, and fill in any "...".'
        )
    if found.fault:
        yield from ["", *_comment(f"DOUBT: {found.fault}")]
    yield ""
    yield line("model", "model.whyrec")


def _is_about_kinds(doubt: Doubt) -> bool:
    return bool(doubt.answers) and all(answer.settings.keys() == {"kinds"} for answer in doubt.answers)


def _events(found: Findings, origin: list[str]) -> Iterator[str]:
    table, plan = found.sniffed.table, found.sniffed.plan
    doubts = [doubt for doubt in found.sniffed.doubts if not _is_about_kinds(doubt)]
    # A key that an answer sets is left to that answer, so that a fit goes on warning until there is one.
    in_doubt = {name for doubt in doubts for answer in doubt.answers for name in answer.settings}
    yield from ["[events]", *origin, *_roles(found, in_doubt), *_repeats(plan, in_doubt), *_options(found)]
    left = [name for name in table.names if name not in (*plan.used, found.price, *found.context)]
    if left and plan.column("item"):
        yield from _comment(f"No role: {listed(left, 40)}.")
    for note in found.notes:
        yield from _comment(f"Note: {note}")
    for doubt in doubts:
        yield from _doubt(doubt)


def _roles(found: Findings, in_doubt: set[str]) -> Iterator[str]:
    plan = found.sniffed.plan.settled({"price_column": found.price})
    sample = Sample(found.sniffed.table.frame)
    for role, pick in PICKS.items():
        names, was_said = plan.columns_of(role), found.settings.get(pick) is not None
        if names and (was_said or pick not in in_doubt):
            several, one = (sample[names[0]].examples(count) for count in (3, 1))
            yield _key(role, names if len(names) > 1 else names[0], several if len(several) <= 60 else one)
        elif names:
            yield f"# For now the {role} is {plain(listed(names))}."
        elif was_said:
            yield line(role, "none")


def _repeats(plan: Plan, in_doubt: set[str]) -> Iterator[str]:
    """Say whether the rows are a log, unless an answer may yet make them one."""
    if plan.events:
        yield _key("repeats", True, "every row counts, as in a log")
    elif plan.column("item") and not in_doubt & {"event_column", "basket_column", "quantity_column"}:
        yield _key("repeats", False, "the latest row of each user and item counts")


def _options(found: Findings) -> Iterator[str]:
    plan, form = found.sniffed.plan, found.sniffed.plan.form
    options = {
        "context": found.context,
        "skip": plan.skip,
        "returns": plan.returns,
        "missing_user": plan.missing_user,
        "no_rating": plan.no_rating,
        "item_lists": plan.item_lists or None,
        "day_first": plan.day_first,
        **{name: getattr(form, name) for name in ("layout", "sheet", "separator", "header")},
        "skip_bad_lines": form.skip_bad_lines or None,
        "encoding": None if form.encoding == "utf-8" else form.encoding,
    }
    for name, value in options.items():
        if value not in (None, [], {}, ()):
            yield from _lines(name, value)
    if ignored := found.settings.get("ignore_columns"):
        yield line("ignore", ignored)
    if _has_a_goal(found):
        yield _key("goal", "purchase", "the kind of event that the lists should lead to")


def _lines(name: str, value: Any) -> list[str]:
    found = lines_for(name, value)
    assert found is not None
    return found[1]


def _has_a_goal(found: Findings) -> bool:
    kinds = DEFAULT_KINDS.changed(found.sniffed.plan.kinds)
    names = {kinds.name_of(word) for word in found.sniffed.kinds}
    return bool(found.sniffed.plan.events) and "purchase" in names and bool(names - {"purchase", "return"})


def _kinds(found: Findings) -> Iterator[str]:
    plan, counts = found.sniffed.plan, found.sniffed.kinds
    asked = [
        doubt for doubt in found.sniffed.doubts if any("kinds" in answer.settings for answer in doubt.answers)
    ]
    if not (plan.events and counts) and not asked:
        return
    kinds = DEFAULT_KINDS.changed(plan.kinds)
    yield "[kinds]"
    yield from _comment(
        'The log\'s own word, and what it means: a kind, a weight, or as in { weight = 0.6, verb = "asked about" }.'
    )
    shown_words = (
        [word for word in list(counts)[:_MOST_KINDS] if word and kinds.name_of(word) in kinds]
        if plan.events
        else []
    )
    for word in dict.fromkeys([*shown_words, *plan.kinds]):
        kind = kinds[kinds.code(word)]
        effect = f"undoes {' and '.join(kind.undoes[:1])}" if kind.undoes else f"weight {kind.weight:g}"
        yield _key(word, plan.kinds.get(word, kind.name), f"{counted(counts.get(word, 0), 'row')}; {effect}")
    for doubt in filter(_is_about_kinds, asked):
        yield from _doubt(doubt)


_REMARKS = {
    "family": "the sizes and colors of one product; a list holds one of each",
    "private": "rules may use these; no customer sees them",
    "noun": "what reasons call an item",
}


def _catalog(found: Findings, origin: list[str]) -> Iterator[str]:
    known = {name: value for name, value in found.catalog.items() if value}
    if not origin and not known:
        return
    yield "[catalog]"
    yield from origin or _comment("Without a source, the log's own names, prices and categories serve.")
    for name, value in known.items():
        yield _key(KEYS["catalog"].get(name, name), value, _REMARKS.get(name, ""))
    if origin and (encoding := found.sniffed.plan.form.encoding) != "utf-8":
        yield line("encoding", encoding)
    for doubt in found.catalog_doubts:
        yield from _doubt(doubt)


def _users(found: Findings, origin: list[str]) -> Iterator[str]:
    if origin:
        yield from ["[users]", *origin, line("user", found.user_key)]
        if (encoding := found.sniffed.plan.form.encoding) != "utf-8":
            yield line("encoding", encoding)


def _fit(found: Findings) -> Iterator[str]:
    yield "[fit]"
    yield from _comment(
        'The model is Auto, which tunes itself. "ease" is quicker, and "itemknn" suits very large data:'
    )
    yield f"# {line('method', 'ease')}"
    if found.verb:
        yield _key("verb", found.verb, "what reasons say that people did")
    if found.fees:
        yield from _comment("These look like postage or fees, and are never listed. To fit without them too:")
        yield f"#   {line('leave_out', found.fees)}"


def _placements() -> Iterator[str]:
    yield from _comment("A place on your site, and the list that `whyrec serve` gives for it:")
    yield from (
        f"# {each}"
        for each in tomlkit.dumps({"placements": {"home": {"list": "recommend", "n": 8}}}).splitlines()
    )
