"""whyrec serve"""

from typing import Annotated

import typer

from whyrec.cli.options import Config, Database, MinPeople, Port, ProjectModel, Wording
from whyrec.cli.output import say
from whyrec.cli.sites import find_site
from whyrec.errors import require


def check_extra() -> None:
    for module in ("fastapi", "uvicorn", "sqlalchemy", "prometheus_client"):
        require(module, "serve")


def serve(
    model: ProjectModel = None,
    host: Annotated[
        str, typer.Option(help="Any but loopback needs WHYREC_READ_KEY and WHYREC_WRITE_KEY.")
    ] = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[int, typer.Option(help="Processes. Each uses one core.", min=1, max=1024)] = 1,
    database: Database = None,
    wording: Wording = None,
    min_people: MinPeople = 5,
    request_log: Annotated[bool, typer.Option(help="Log a line for each request.")] = True,
    config: Config = None,
) -> None:
    """Serve lists with reasons over HTTP, and learn from events at once. They are stored beside the model."""
    check_extra()
    from whyrec.serve.running import run
    from whyrec.shop.starter import starter

    site = find_site(model, config, database)
    if not site.model.exists() and site.project.is_new:
        starter(site.project).save(site.model)
        say(f"Saved {site.model}. Once the server has been sent some orders, run whyrec fit.")
    settings = {
        "model": str(site.model),
        "database": site.database,
        "project": site.config and str(site.config),
        "wording": wording and str(wording),
    }
    run(settings | {"min_people": min_people, "request_log": request_log}, host, port, workers)
