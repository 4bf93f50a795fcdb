"""The example shop's products and their pictures. A language model wrote both, and none is for sale."""

import csv
from pathlib import Path
from typing import NamedTuple

COLLECTIONS = {
    "Harbor": "#3a6ea5",
    "Meadow": "#5b8c4e",
    "Ember": "#c4572e",
    "Dune": "#c29a52",
    "Plum": "#82507f",
    "Slate": "#5a6672",
    "Lagoon": "#2f9490",
    "Blossom": "#d1738f",
}
# Each kind's category, its usual price, and its outline in a square of 100.
KINDS = {
    "Mug": ("Tea", 12, "M26 32h38v34q0 10-10 10H36q-10 0-10-10zM64 39q18 0 18 13T64 65v-6q11 0 11-7t-11-7z"),
    "Teapot": ("Tea", 34, "M36 38h28q10 8 10 20t-10 18H36q-7-5-9-12L13 42h8l7 10q2-9 8-14zM42 35q8-13 16 0z"
                          "M71 44q18-2 18 11T72 67l1-6q10 0 10-6t-10-5z"),
    "Jug": ("Tea", 19, "M28 24h32v12q8 12 8 26 0 14-10 14H40q-10 0-10-14 0-14 7-26zM63 34q20 2 18 16-1 10-12 12v-6"
                       "q6-2 6-7 0-8-10-9z"),
    "Bowl": ("Table", 14, "M18 42h64q0 22-20 29v5H38v-5q-20-7-20-29z"),
    "Plate": ("Table", 15, "M50 20a30 30 0 1 0 .1 0zM50 30a20 20 0 1 1-.1 0zM50 33a17 17 0 1 0 .1 0z"),
    "Carafe": ("Table", 27, "M40 18h20l-4 22q14 14 14 28 0 12-12 12H42q-12 0-12-12 0-14 14-28z"),
    "Bread Knife": ("Knives", 38, "M12 46h26v10H12zM41 44h47q-4 16-24 16H41z"),
    "Candle": ("Light", 16, "M36 42h28v38H36zM50 16q11 15 0 22-11-7 0-22z"),
    "Lantern": ("Light", 29, "M32 36l18-12 18 12v44H32zM39 42v32h22V42zM50 50q8 12 0 18-8-6 0-18zM47 14h6v11h-6z"),
    "Lamp": ("Light", 58, "M38 18h24l12 30H26zM47 50h6v24h13v6H34v-6h13z"),
    "Planter": ("Garden", 22, "M28 50h44l-7 30H35zM49 47Q30 44 30 22q20 3 19 25zM52 47q0-18 18-20 0 18-18 20z"),
    "Watering Can": ("Garden", 31, "M36 42h34v34H36v-9L13 41l5-5 18 20zM42 40q0-18 11-18t11 18h-5q0-13-6-13t-6 13z"
                                   "M70 47h15v21H70v-5h10V52H70z"),
    "Birdhouse": ("Garden", 26, "M50 16l30 28h-9v36H29V44h-9zM50 44a8 8 0 1 0 .1 0z"),
    "Toy Boat": ("Toys", 18, "M18 64h64L70 78H30zM52 16q22 20 22 44H52zM48 28v32H28z"),
    "Spinning Top": ("Toys", 9, "M47 18h6v16q25 4 25 16L50 82 22 50q0-12 25-16z"),
}  # fmt: skip
_GIFT_CARD = "M18 30h64v42H18zM18 40v6h64v-6z"


class Product(NamedTuple):
    sku: str
    name: str
    collection: str
    category: str
    price: float
    margin: int  # in percent


def _products() -> dict[str, Product]:
    found = [Product("gift-card", "Gift Card", "", "Gift cards", 25.0, 0)]
    for row, collection in enumerate(COLLECTIONS):
        for column, (kind, (category, price, _)) in enumerate(KINDS.items()):
            name, margin = f"{collection} {kind}", 30 + (row * 11 + column * 7) % 35
            found.append(
                Product(
                    name.lower().replace(" ", "-"), name, collection, category, price + row % 3 * 1.5, margin
                )
            )
    return {product.sku: product for product in found}


PRODUCTS = _products()


def picture(product: Product) -> str:
    color = COLLECTIONS.get(product.collection, "#444444")
    outline = KINDS[product.name.partition(" ")[2]][2] if product.collection else _GIFT_CARD
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-50 0 200 100">'
        f'<path d="M-50-60h200v220H-50z" fill="white"/><path d="M-50-60h200v220H-50z" fill="{color}" opacity=".14"/>'
        f'<path d="{outline}" fill="{color}" fill-rule="evenodd"/></svg>'
    )


def write_products(path: Path, shop_url: str) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [(*product, f"{shop_url}/pictures/{product.sku}.svg") for product in PRODUCTS.values()]
        csv.writer(file).writerows([(*Product._fields, "image"), *rows])
