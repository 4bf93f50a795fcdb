"""The manual's reference pages, made from the code. `python -m tools.reference` writes them to docs/."""

from tools.reference import commands, library, project, routes

NOTICE = "<!-- `make docs` writes this page from the code. To change it, change the docstrings. -->"


def pages() -> dict[str, str]:
    """The text of each page, by its file's name."""
    blocks = {
        "reference-python.md": library.main_page(),
        "reference-models.md": library.models_page(),
        "reference-evaluation.md": library.evaluation_page(),
        "reference-fca.md": library.fca_page(),
        "reference-commands.md": commands.page(),
        "reference-routes.md": routes.page(),
        "reference-project.md": project.page(),
    }
    return {name: _joined(*each) for name, each in blocks.items()}


def _joined(title: str, *blocks: str) -> str:
    return "\n\n".join(filter(None, [title, NOTICE, *blocks])) + "\n"
