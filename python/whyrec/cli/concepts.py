"""Formal concepts, rules and factorization of a context file, and segments of ratings."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whyrec.cli.inputs import Inputs, with_inputs
from whyrec.cli.options import Threads
from whyrec.cli.output import Json, say, show_table, show_text
from whyrec.errors import InputError, counted
from whyrec.files import check_not_input

if TYPE_CHECKING:
    import pandas as pd


def _option(text: str, metavar: str | None, *flags: str, **limits: Any) -> Any:
    return typer.Option(*flags, help=text, metavar=metavar, show_default=False, **limits)


File = Annotated[
    Path,
    typer.Argument(
        help="A Burmeister file, a table, FIMI transactions, pairs, triples or ratings.", show_default=False
    ),
]
Format = Annotated[
    str | None,
    _option("burmeister, table, fimi, pairs, triples or ratings, where the file doesn't show it.", "NAME"),
]
Encoding = Annotated[str, typer.Option(help="The file's encoding, such as cp1252.", metavar="NAME")]
Scale = Annotated[
    list[str] | None,
    _option(
        "Read an ordinary table: auto, or a column's scale, as in year=ordinal (or nominal, interordinal, none) "
        "and size=S,M,L. May be repeated.",
        "SCALE",
    ),
]
Bins = Annotated[
    int | None, _option("With --scale: the most ranges for a column of numbers; 5 by default.", "N")
]
Logic = Annotated[str | None, _option("Read grades, in the logic lukasiewicz or goedel.", "NAME")]
Grades = Annotated[
    str | None, _option("The scale of grades, as in 0,0.5,1, or how many lie above 0.", "LIST")
]
MinObjects = Annotated[int | None, _option("The least size of an extent.", "N", min=0)]
MinAttributes = Annotated[int | None, _option("The least size of an intent.", "N", min=0)]
MinConditions = Annotated[int | None, _option("For triples: the fewest conditions.", "N", min=0)]
Outputs = Annotated[
    list[Path] | None,
    _option("Write the table as .csv, .tsv, .parquet or .jsonl. May be repeated.", "FILE", "-o", "--output"),
]
Limit = Annotated[int | None, _option("Stop after finding this many.", "N", min=0)]


@dataclass(frozen=True)
class _Reading:
    """The options that say how to read a context."""

    format: str | None = None
    scales: list[str] | None = None
    bins: int | None = None
    logic: str | None = None
    grades: str | None = None

    @property
    def allows_ratings(self) -> bool:
        return self in (_Reading(), _Reading(format="ratings"))

    def read(self, file: Path, encoding: str) -> Any:
        from whyrec import fca

        if not self.scales and self.bins is None:
            return fca.read_context(
                file, self.format, encoding=encoding, logic=self.logic, grades=self._grades()
            )
        if self.logic or self.grades or self.format not in (None, "table"):
            raise InputError(
                "--scale makes yes and no of an ordinary table. Leave out --logic, --grades and --format."
            )
        scales = dict(map(_column_and_scale, self.scales or ()))
        return fca.scale(file, scales, 5 if self.bins is None else self.bins, encoding=encoding)

    def _grades(self) -> Any:
        if self.grades is None:
            return None
        try:
            return int(self.grades) if self.grades.isdecimal() else list(map(float, self.grades.split(",")))
        except ValueError:
            raise InputError(
                f"--grades is {self.grades!r}. Give numbers with commas between them, as in 0,0.5,1."
            ) from None


def _column_and_scale(text: str) -> tuple[str, str | list[str]]:
    """A scale is a kind or a list of values. Without a column's name, it is for all the others."""
    name, _, scale = text.rpartition("=")
    values = [each.strip() for each in scale.split(",")]
    return name or "*", values if len(values) > 1 else scale


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _boolean(context: Any, what: str) -> Any:
    from whyrec import fca

    if not isinstance(context, fca.Context):
        raise InputError(f"{what} is for a table of yes and no, not for grades or triples. Try --scale auto.")
    return context


def concepts(
    file: File,
    count: Annotated[bool, typer.Option("--count", help="Only count them, however many they are.")] = False,
    diagram: Annotated[Path | None, _option("Draw their Hasse diagram to this .svg file.", "FILE")] = None,
    stability: Annotated[
        bool, _option("Add each one's stability or, in a large lattice, its bounds.", None, "--stability")
    ] = False,
    min_objects: MinObjects = None,
    min_attributes: MinAttributes = None,
    min_conditions: MinConditions = None,
    limit: Limit = None,
    format: Format = None,
    scale: Scale = None,
    bins: Bins = None,
    logic: Logic = None,
    grades: Grades = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    output: Outputs = None,
    as_json: Json = False,
) -> None:
    """List, count or draw the formal concepts of a context."""
    from whyrec import fca
    from whyrec.fca.stable import with_stability

    if diagram and (count or as_json):
        raise InputError("--diagram writes a file and prints nothing. Leave out --count and --json.")
    if diagram or count:
        _refuse_list_options(stability, output)
    _check_outputs(output, file)
    context = _Reading(format, scale, bins, logic, grades).read(file, encoding)
    triadic = isinstance(context, fca.TriadicContext)
    if min_conditions is not None and not triadic:
        raise InputError("--min-conditions is for triples. Leave it out, or add --format triples.")
    sizes = _given(min_objects=min_objects, min_attributes=min_attributes, min_conditions=min_conditions)
    if diagram:
        _boolean(context, "--diagram").draw(**sizes).save(diagram)
        say(f"Wrote {diagram}.")
    elif count:
        parallel = {} if triadic else {"threads": threads}
        number = context.count_concepts(**sizes, limit=limit, **parallel)
        show_text(json.dumps({"concepts": number}) if as_json else number)
    else:
        table = context.concepts(**sizes).to_frame(limit)
        if stability:
            table = with_stability(table, _boolean(context, "--stability"))
        _write(table, output)
        _report(table, f"{counted(len(table), 'concept')}.{_cut(limit, table)}", output, as_json)


def _refuse_list_options(stability: bool, output: list[Path] | None) -> None:
    if stability:
        raise InputError("--stability adds a column to the list. Leave out --count and --diagram.")
    if output:
        raise InputError("--output writes the list. Leave out --count and --diagram.")


def rules(
    file: File,
    min_confidence: Annotated[
        float, typer.Option(help="Below 1, add the rules that hold this often.", metavar="SHARE")
    ] = 1.0,
    min_objects: Annotated[
        int, typer.Option(min=0, help="The fewest objects that follow a rule.", metavar="N")
    ] = 0,
    limit: Limit = None,
    format: Format = None,
    scale: Scale = None,
    bins: Bins = None,
    encoding: Encoding = "utf-8",
    output: Outputs = None,
    as_json: Json = False,
) -> None:
    """List the implications from which all others follow, and the rules that have exceptions."""
    import pandas as pd

    _check_outputs(output, file)
    context = _boolean(_Reading(format, scale, bins).read(file, encoding), "This command")
    listings = context.implications(min_objects), context.rules(min_objects, min_confidence)
    exact, partial = (each.to_frame(limit) for each in listings)
    table = pd.concat([each for each in (exact, partial) if len(each)] or [exact])
    _write(table, output)
    if not as_json:
        table = table.assign(premise=[each or "(any object)" for each in table["premise"]])
    summary = counted(len(exact), "implication")
    if min_confidence < 1:
        summary += f", and {counted(len(partial), 'rule')} with exceptions"
    if unseen := int((exact["support"] == 0).sum()):
        summary += f". No object has the premise of {unseen:,}; --min-objects 1 leaves those out"
    _report(table, f"{summary}.{_cut(limit, exact, partial)}", output, as_json)


@with_inputs
def factorize(
    inputs: Inputs,
    coverage: Annotated[
        float | None, _option("Stop once this share of the crosses is covered.", "SHARE")
    ] = None,
    factors: Annotated[int | None, _option("Stop at this many factors.", "N", min=0)] = None,
    method: Annotated[
        str | None,
        _option(
            "grecond is quick; fewest searches for the Boolean rank; tolerant allows for noise, and is the default "
            "for segments; listed chooses among all triadic concepts.",
            "NAME",
        ),
    ] = None,
    min_objects: MinObjects = None,
    min_attributes: MinAttributes = None,
    min_conditions: MinConditions = None,
    time_limit: Annotated[
        float | None, _option("Cut the search of fewest or tolerant short.", "SECONDS")
    ] = None,
    when: Annotated[
        str | None, _option("Segments by weekday, month, season, daytime or event.", "NAME")
    ] = None,
    like_from: Annotated[
        float | None, _option("For segments: the lowest rating that is a like.", "RATING")
    ] = None,
    format: Format = None,
    scale: Scale = None,
    bins: Bins = None,
    logic: Logic = None,
    grades: Grades = None,
    threads: Threads = None,
    output: Annotated[
        list[Path] | None,
        _option(
            "Write the table to a file, or segments as an .html page. May be repeated.",
            "FILE",
            "-o",
            "--output",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Cover a context with few factors, or find named segments in ratings or an order log.

    The file may be anything that `whyrec concepts` reads.
    """
    from whyrec import fca
    from whyrec.segments import find_segments
    from whyrec.segments.result import check_segments_path, is_page

    output = output or []
    for path in output:
        inputs.protect(path)
        check_segments_path(path)
    options = _given(
        coverage=coverage,
        factors=factors,
        method=method,
        min_objects=min_objects,
        min_attributes=min_attributes,
        min_conditions=min_conditions,
        time_limit=time_limit,
        threads=threads,
    )
    reading = _Reading(format, scale, bins, logic, grades)
    asks_for_segments = bool(when) or like_from is not None or any(map(is_page, output))
    if file := _context_file(inputs, reading, asks_for_segments):
        result = fca.factorize(reading.read(file, inputs.encoding), **options)
        table, summary = result.to_frame(), result.summary
        _write(table, output)
        if method == "fewest" and not result.optimal:
            summary += " It is not proven that these are the fewest."
    else:
        segments = find_segments(*inputs.load(), when=when, like_from=like_from, **options)
        table = segments.to_frame() if as_json else segments.brief()
        summary = segments.summary
        for path in output:
            segments.save(path)
    _report(table, summary, output, as_json)


def _context_file(inputs: Inputs, reading: _Reading, asks_for_segments: bool) -> Path | None:
    """Return the file to read as a context, or None if the input is ratings or events, which give segments."""
    from whyrec.fca.formats.detection import detect

    file = inputs.ratings
    has_options_of_ratings = inputs != Inputs(file, encoding=inputs.encoding)
    if asks_for_segments or has_options_of_ratings:
        if not reading.allows_ratings:
            raise InputError(
                "Segments come from ratings or events, so their options and their page don't go with --format, "
                "--scale or --logic. Leave out the one or the other."
            )
        return None
    if file and reading.allows_ratings and (reading.format or detect(file, inputs.encoding)) == "ratings":
        return None
    return file


def _check_outputs(output: list[Path] | None, file: Path) -> None:
    from whyrec.data import check_table_path

    for path in output or ():
        check_not_input(path, [file])
        check_table_path(path)


def _write(table: "pd.DataFrame", output: list[Path] | None) -> None:
    from whyrec.segments.result import write_lists

    for path in output or ():
        write_lists(table, path)


def _report(table: "pd.DataFrame", summary: str, output: list[Path] | None, as_json: bool) -> None:
    """A table that went to a file is printed only where JSON was asked for."""
    if as_json or not output:
        _show(table, as_json)
    if output:
        summary += f" Wrote {' and '.join(map(str, output))}."
    say(summary)


def _cut(limit: int | None, *tables: "pd.DataFrame") -> str:
    if any(len(table) == limit for table in tables):
        return " The search stopped at the limit, so there may be more."
    return ""


def _show(table: "pd.DataFrame", as_json: bool) -> None:
    """JSON has every name, and a table for people the first few."""
    from whyrec.fca.display import some

    if not as_json:
        table = table.map(lambda cell: some(cell) if isinstance(cell, tuple | dict) else cell)
    if as_json or len(table):
        show_table(table, as_json)
