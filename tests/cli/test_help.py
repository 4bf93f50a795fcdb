import re

import pytest
from tests import surface
from typer.testing import CliRunner

from whyrec.cli import app


@pytest.mark.parametrize("command", surface.flags())
def test_help_shows_no_python_type_beside_an_option(command):
    shown = CliRunner().invoke(app, [*command.split()[2:], "--help"]).stdout
    assert "Usage:" in shown and not re.search(r"--[\w-]+ .*<(bool|int|float|str|path|list)", shown)
