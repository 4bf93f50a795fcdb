"""The routes that start from pairs or from an item: /v1/score and /v1/audience."""

from typing import Annotated, Any

from fastapi import Body, FastAPI, Query
from pydantic import BaseModel, ConfigDict, Field

from whyrec import models
from whyrec.domain.request import Explain, Seen, UserBatch
from whyrec.errors import InputError
from whyrec.models.fitting import pairs
from whyrec.models.fitting.fitted import Fitted
from whyrec.models.fitting.sources import caught_up
from whyrec.serve import schemas
from whyrec.serve.limits import MOST_FILTERED, MOST_N
from whyrec.serve.routing import route
from whyrec.serve.service import Service


class Pair(BaseModel):
    model_config = ConfigDict(extra="forbid")

    user: schemas.Id
    item: schemas.Id


class ScoredPair(BaseModel):
    user: str
    item: str
    score: float | None = Field(description="Null for an item that the model lacks.")


class Scores(schemas.Answer):
    items: list[ScoredPair]


class AudienceQuery(schemas.Worded):
    item: schemas.Name
    n: int = Field(100, ge=1, le=MOST_N)
    seen: Seen = "exclude"
    explain: Explain = "short"


def _scores(fitted: Fitted, people: dict[str, UserBatch], asked: list[Pair]) -> dict[str, Any]:
    numbers = fitted.catalog.known([pair.item for pair in asked], "the pairs")
    scores = pairs.scores_by_person(fitted, people, [str(pair.user) for pair in asked], numbers)
    return {
        "items": [vars(pair) | {"score": score} for pair, score in zip(asked, scores.tolist(), strict=True)]
    }


def add_analysis(app: FastAPI, service: Service, min_people: int) -> None:
    live = service.live

    @route(app, "POST", "score", Scores, "The score of each pair of a user and an item")
    async def score(asked: Annotated[list[Pair], Body(max_length=MOST_FILTERED)]) -> dict[str, Any]:
        if len(users := list(dict.fromkeys(str(pair.user) for pair in asked))) > MOST_N:
            raise InputError(f"The pairs have {len(users):,} users, and the limit is {MOST_N}.")
        served, people = await service.look_up(users)
        return await service.aside(_scores, served.fitted, dict(zip(users, people, strict=True)), asked)

    def likeliest(fitted: Fitted, request: AudienceQuery) -> dict[str, Any]:
        options: dict[str, Any] = vars(request) | {
            "min_people": max(request.min_people, min_people),
            "wording": live.wording,
        }
        item = options.pop("item")
        return {
            "items": pairs.audience(caught_up(fitted, live.store), item, models.Query(**options)).to_dict(
                "records"
            )
        }

    @route(
        app,
        "GET",
        "audience",
        schemas.ListsAnswer,
        "The people most likely to want an item. It needs the key to write",
    )
    async def audience(request: Annotated[AudienceQuery, Query()]) -> dict[str, Any]:
        served, _ = await service.look_up([])
        return await service.aside(likeliest, served.fitted, request)
