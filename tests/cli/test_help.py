import pytest
from tests import surface
from typer.testing import CliRunner

from whyrec.cli import app


@pytest.mark.parametrize("command", surface.flags())
def test_help_shows_no_type_beside_a_flag(command):
    shown = CliRunner().invoke(app, [*command.split()[2:], "--help"]).stdout
    assert "Usage:" in shown and "<bool>" not in shown
