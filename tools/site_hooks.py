"""Lets MkDocs show the pages as they are written for a plain Markdown viewer."""

import json
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

_FILE = re.compile(r"^```(\w+) (\S+\.\w+)$", re.MULTILINE)
_SOURCE = re.compile(r"\]\(\.\./([^)#]+)\)")  # a link to a file outside docs/
_LEXERS = {"console": "sh", "csv": "text"}


def on_files(files: Files, config: Any) -> Files:
    """The site gets a copy of each file of the repository that a page links to, as plain text."""
    linked = {name for page in files.documentation_pages() for name in _SOURCE.findall(page.content_string)}
    for name in sorted(linked):
        text = Path(config.docs_dir, "..", name).read_text(encoding="utf-8")
        files.append(File.generated(config, f"source/{name}.txt", content=text))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """A block that is a file gets its name as a title, and commands are colored although they have no prompt."""
    markdown = re.sub(r"^```text$", "```{.text .output .no-copy}", markdown, flags=re.MULTILINE)
    markdown = re.sub(r"^\|.*", _with_bare_pipes, markdown, flags=re.MULTILINE)
    markdown = _SOURCE.sub(r"](source/\1.txt)", markdown)
    markdown = _FILE.sub(r'```\1 title="\2"', markdown).replace('title="+', 'title="Add to ')
    return re.sub(
        r"^```(console|csv)\b", lambda found: f"```{_LEXERS[found[1]]}", markdown, flags=re.MULTILINE
    )


def _with_bare_pipes(row: re.Match[str]) -> str:
    """GitHub needs a backslash before a pipe in a table's code, and MkDocs would show it."""
    return re.sub(r"`[^`]*`", lambda span: span[0].replace(r"\|", "|"), row[0])


def on_post_build(config: Any) -> None:
    """A page opened from disk may not start the search worker from a file, so it gets the worker's text.

    The theme would fetch a script for that from the network, unless one has "iframe-worker" in its name.
    """
    scripts = Path(config.site_dir, "assets/javascripts")
    (worker,) = scripts.glob("workers/search.*.js")
    (scripts / "iframe-worker.js").write_text(
        f"""if (location.protocol === "file:") {{
  const url = URL.createObjectURL(new Blob([{json.dumps(worker.read_text(encoding="utf-8"))}]));
  window.Worker = class extends Worker {{ constructor() {{ super(url); }} }};
}}
""",
        encoding="utf-8",
    )
