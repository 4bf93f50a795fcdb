"""Runs a page's examples, and compares what they print with what the page shows.

`python -m tests.examples docs/PAGE.md` rewrites the blocks that are out of date. docs/contributing.md has the rules.
"""

import contextlib
import difflib
import io
import json
import os
import re
import runpy
import shlex
import subprocess
import sys
import tempfile
import textwrap
import time
import traceback
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from tests import command, servers

FENCE = re.compile(
    r"(?P<skip><!-- not run -->\n)?^```(?P<kind>\w*) ?(?P<name>\S*)\n(?P<text>.*?)^```", re.M | re.S
)
TOKEN = re.compile(r"\.\.\.|-?\d+\.\d+(?:e[-+]?\d+)?|─+|-{3,}|\w+|\S")
UNSET = {"WHYREC_DATA", "WHYREC_DATABASE", "WHYREC_READ_KEY", "WHYREC_WRITE_KEY"}
ANY = "..."
RUN = ("python", "console")
PRINTED = ("text", "json")


@dataclass
class Stale:
    block: re.Match
    actual: str

    def __str__(self):
        line = self.block.string.count("\n", 0, self.block.start("text"))
        return f"Line {line} shows:\n{self.block['text']}\nThe example prints:\n{self.actual}"


def blocks(page):
    return [each for each in FENCE.finditer(page.read_text(encoding="utf-8")) if not each["skip"]]


def is_output_of(block, before):
    adjacent = before is not None and not block.string[before.end() : block.start()].strip()
    return adjacent and before["kind"] in RUN and block["kind"] in PRINTED and not block["name"]


def unchecked(page):
    """The blocks of printed text that follow no example."""
    found = blocks(page)
    pairs = zip(found, [None, *found], strict=False)
    return [
        b["text"]
        for b, before in pairs
        if b["kind"] in PRINTED and not (b["name"] or is_output_of(b, before))
    ]


def stale(page, folder):
    """Run the page from top to bottom in `folder`, and give the printed blocks that differ."""
    found, before, printed = [], None, []
    with Session(folder) as session:
        for block in blocks(page):
            if block["name"]:
                name = block["name"].removeprefix("+")
                with (folder / name).open("w" if name == block["name"] else "a", encoding="utf-8") as file:
                    file.write(block["text"])
            elif block["kind"] == "python":
                printed = session.python(block["text"])
            elif block["kind"] == "console":
                printed = [session.shell(line) for line in commands(block["text"])][-1]
            elif is_output_of(block, before):
                forms = outputs(printed)
                if not any(agrees(block["text"], form) for form in forms):
                    found.append(Stale(block, max(forms, key=lambda form: likeness(block["text"], form))))
            before = block
    return found


def commands(text):
    """A command goes on over the next line if that is indented."""
    return re.split(r"\n(?=\S)", text.strip())


def outputs(printed):
    """A page may show the results alone, or with the messages between them, as a terminal does."""
    return [
        "".join(text for stream, text in printed if stream == "out"),
        "".join(text for _, text in printed),
    ]


def likeness(shown, actual):
    return difflib.SequenceMatcher(None, TOKEN.findall(shown), TOKEN.findall(actual), autojunk=False).ratio()


def agrees(shown, actual):
    """Spacing doesn't count, `...` stands for anything, and a decimal may differ in its last places."""
    words, places = TOKEN.findall(actual), {0}
    for token in TOKEN.findall(shown):
        if token == ANY:
            places = set(range(min(places, default=len(words) + 1), len(words) + 1))
        else:
            places = {place + 1 for place in places if place < len(words) and same(token, words[place])}
    return len(words) in places


def same(shown, actual):
    if re.fullmatch(r"-?\d+\.\d+.*", shown) and re.fullmatch(r"-?\d+\.\d+.*", actual):
        # Another processor or BLAS rounds otherwise.
        last_place = 0 if "e" in shown else 10 ** -len(shown.partition(".")[2])
        return abs(float(shown) - float(actual)) <= max(1.01 * last_place, 1e-3 * abs(float(actual)))
    return shown == actual or (shown[0] in "─-" and shown[:3] == actual[:3] and len(shown) >= 3)


def rewritten(each):
    """The new text of a block. It keeps the lines with `...` that still agree, and ends where it was cut off."""
    if each.block["kind"] == "json":
        answer = json.loads(each.actual, parse_float=lambda number: round(float(number), 4))
        line = json.dumps(answer, ensure_ascii=False)
        for key in re.findall(r'"\w+": (?="\.\.\.")', each.block["text"]):
            line = re.sub(f'{key}"[^"]*"', f'{key}"{ANY}"', line)
        glued = re.sub(r'"(?:[^"\\]|\\.)*"(: )?', lambda text: text[0].replace(" ", "\0"), line)
        lines = textwrap.wrap(
            glued, 96, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
        )
        return "\n".join(lines).replace("\0", " ") + "\n"
    old = each.block["text"].splitlines()
    patterns = [line for line in old if ANY in line and line.strip() != ANY]
    lines = [line.rstrip() for line in each.actual.rstrip().splitlines()]
    lines = [next((pattern for pattern in patterns if agrees(pattern, line)), line) for line in lines]
    if old[-1:] == [ANY] and len(lines) >= len(old):
        lines = [*lines[: len(old) - 1], ANY]
    return "\n".join(lines) + "\n"


def rewrite(page):
    with tempfile.TemporaryDirectory() as folder:
        found = stale(page, Path(folder))
    text = page.read_text(encoding="utf-8")
    for each in reversed(found):
        text = text[: each.block.start("text")] + rewritten(each) + text[each.block.end("text") :]
    page.write_text(text, encoding="utf-8")
    return len(found)


class Session(contextlib.ExitStack):
    """One reader's folder, Python interpreter and server."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.port = folder, servers.free_port()
        self.environment = {name: value for name, value in os.environ.items() if name not in UNSET}
        self.interpreter = None

    def python(self, code):
        self.interpreter = self.interpreter or self.enter_context(self.process())
        return self.interpreter(code)

    def shell(self, line):
        words = shlex.split(line.replace("\\\n", ""), comments=True)
        if words[:2] == ["whyrec", "serve"] and words[-1] == "&":
            return self.serve(words[1:-1])
        if words[0] == "cat":
            return [("out", (self.folder / words[1]).read_text(encoding="utf-8"))]
        if words[0] == "curl":
            words = [word.replace("localhost:8000", f"127.0.0.1:{self.port}") for word in words]
            assert any(word.startswith(f"127.0.0.1:{self.port}/") for word in words), "Ask localhost:8000."
            done = subprocess.run(
                [*words, "-sS", "--noproxy", "*"], cwd=self.folder, capture_output=True, check=True
            )
            assert not done.stdout.startswith(b'{"detail"'), done.stdout
            return [("out", done.stdout.decode())]
        assert words[0] == "whyrec", f"Only whyrec, curl and cat are run. Put this in an sh block: {line}"
        with self.process() as run:
            return run(words)

    def serve(self, arguments):
        words = [*command.WHYREC, *arguments, "--port", str(self.port), "--no-request-log"]
        server = self.enter_context(subprocess.Popen(words, cwd=self.folder, env=self.environment))
        self.callback(server.terminate)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        while server.poll() is None:
            with contextlib.suppress(OSError), opener.open(f"http://127.0.0.1:{self.port}/health"):
                return []
            time.sleep(0.1)
        raise AssertionError("The server didn't start.")

    @contextlib.contextmanager
    def process(self):
        """Gives a function that runs Python code, or a command's words, in a process of its own."""
        near, far = command.FORKS.Pipe()
        (process := command.FORKS.Process(target=_work, args=[far, self.folder, self.environment])).start()
        far.close()

        def run(job):
            near.send(job)
            printed, fault = near.recv()
            assert not fault, f"{job}\n{outputs(printed)[1]}{fault}"
            return printed

        try:
            yield run
        finally:
            near.close()
            process.join()


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, name, printed):
        self.name, self.printed = name, printed

    def write(self, text):
        self.printed.append((self.name, text + ""))  # Typer tells a binary stream by whether it takes bytes.
        return len(text)


def _work(pipe, folder, environment):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    printed, names = [], {"__name__": "__main__"}
    sys.stdout, sys.stderr = _Stream("out", printed), _Stream("err", printed)
    with contextlib.suppress(EOFError):
        while job := pipe.recv():
            fault = _attempt(job, names)
            pipe.send((printed, fault))
            printed.clear()


def _attempt(job, names):
    """What went wrong, if anything did."""
    try:
        if isinstance(job, str):
            exec(job, names)
        else:
            sys.argv = job
            runpy.run_module("whyrec", run_name="__main__")
    except SystemExit as end:
        return f"The exit code is {end.code}." if end.code else None
    except Exception:
        return traceback.format_exc()
    return None


if __name__ == "__main__":
    from tests import examples  # Other processes must find these functions under the module's own name.

    for name in sys.argv[1:]:
        print(f"{name}: {examples.rewrite(Path(name))} blocks rewritten")
