"""Simulated visitors. No person did any of this.

Each has a favorite collection and a favorite category, and clicks more on what suits them. They are also made to
click a little more on an item that has a reason. So the experiment finds what was put in here, and says nothing of
real shops.
"""

import csv
import random
import time
from datetime import datetime, timezone
from pathlib import Path
from typing import Any
from unittest import mock

from catalog import COLLECTIONS, KINDS, PRODUCTS, Product
from client import Whyrec
from rich.progress import track

DAY = 86_400
DAYS = 28  # of visits
_PAST_DAYS = 240  # of orders before that
_PULL_OF_A_REASON = 1.25
_CATEGORIES = sorted({category for category, _, _ in KINDS.values()})
_FAME = {sku: random.Random(sku).lognormvariate(0, 0.5) for sku in PRODUCTS}


class Person:
    def __init__(self, number: int, draw: random.Random):
        self.account, self._draw = str(1001 + number), draw
        self.is_new = number % 3 == 2  # They have no orders yet, and come first as a visitor.
        self.zeal = draw.lognormvariate(0, 0.5)
        self._collection, self._category = draw.choice(list(COLLECTIONS)), draw.choice(_CATEGORIES)

    def liking(self, product: Product) -> float:
        """Up to 1."""
        in_collection, in_category = (
            product.collection == self._collection,
            product.category == self._category,
        )
        return (1 if in_collection else 0.08) * (1 if in_category else 0.3)

    def find(self, count: int) -> list[Product]:
        """What they would buy without any list."""
        products = list(PRODUCTS.values())
        weights = [self.liking(each) * _FAME[each.sku] for each in products]
        return list(dict.fromkeys(self._draw.choices(products, weights, k=count)))


def people(count: int, seed: int = 0) -> list[Person]:
    draw = random.Random(seed)
    return [Person(number, draw) for number in range(count)]


def write_orders(path: Path, everyone: list[Person], seed: int = 0) -> None:
    """The shop's past, from before it had recommendations."""
    draw, end, rows = random.Random(seed), time.time() - DAYS * DAY, []
    for person in everyone:
        for number in range(0 if person.is_new else 1 + int(person.zeal * 2 * draw.random())):
            moment = datetime.fromtimestamp(int(end - _PAST_DAYS * DAY * draw.random()), timezone.utc)
            order = moment.isoformat(), f"{person.account}-{number}", person.account
            rows += [(*order, product.sku, 1, product.price) for product in person.find(draw.randint(1, 3))]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("time", "order", "customer", "sku", "quantity", "price"), *sorted(rows)])


class _Visit:
    def __init__(self, whyrec: Whyrec, person: Person, user: str, draw: random.Random):
        self._whyrec, self._person, self.user, self._draw = whyrec, person, user, draw
        self.cart: list[Product] = []

    def look(self, placements: list[str], items: list[Product]) -> list[Product]:
        """Open a page, click on a few of its items, and put some of those in the cart."""
        clicks = [
            {"user": self.user, "item": row["item"], "event": "click", "list": found["list"]}
            for found in self._whyrec.page(placements, self.user, [each.sku for each in items])
            for row in found["items"]
            if self._draw.random() < self._appeal(row)
        ]
        if clicks:
            self._whyrec.send(clicks)
        clicked = [PRODUCTS[each["item"]] for each in clicks]
        self.cart += [
            each for each in clicked if self._draw.random() < 0.15 + 0.5 * self._person.liking(each)
        ]
        return clicked

    def _appeal(self, row: dict[str, Any]) -> float:
        pull = _PULL_OF_A_REASON if row.get("reason_items") else 1
        return 0.4 * pull * self._person.liking(PRODUCTS[row["item"]]) / row["rank"] ** 0.3

    def check_out(self) -> None:
        line = {"user": self.user, "basket": f"{self.user}-{time.time():.0f}", "event": "purchase"}
        lines = [line | {"item": each.sku, "price": each.price} for each in dict.fromkeys(self.cart)]
        self._whyrec.send(lines)
        if self._draw.random() < 0.04:
            self._whyrec.send([{"user": self.user, "item": lines[0]["item"], "event": "return"}])


def simulate(whyrec: Whyrec, everyone: list[Person], seed: int = 0) -> int:
    """Four weeks of visits, up to now. Returns their number.

    The server must run in this process, whose clock is set back to the time of each visit.
    """
    draw, end = random.Random(seed), time.time()
    visits = [
        (end - DAYS * DAY * draw.random(), person)
        for person in everyone
        for _ in range(1 + int(person.zeal * 2 * draw.random()))
    ]
    signed_in = {person.account for person in everyone if not person.is_new}
    behind = 0.0
    true_time = time.time
    with mock.patch("time.time", lambda: true_time() - behind):
        for moment, person in track(sorted(visits, key=lambda each: each[0]), "Visiting"):
            behind = true_time() - moment
            is_known = person.account in signed_in
            visit = _Visit(whyrec, person, person.account if is_known else f"visitor-{person.account}", draw)
            if clicked := visit.look(["home", "again"], []):
                visit.look(["product"], clicked[:1])
            if draw.random() < 0.12:
                visit.cart += person.find(1)
            if visit.cart:
                visit.look(["cart"], visit.cart)
                if not is_known:
                    whyrec.sign_in(visit.user, person.account)
                    signed_in.add(person.account)
                    visit.user = person.account
                visit.check_out()
    return len(visits)
