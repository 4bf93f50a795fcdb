"""The example shop's site: a home page, a product page, a cart and a sign-in. Its back end calls whyrec."""

import secrets
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

from catalog import PRODUCTS, Product, picture
from client import Whyrec
from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

_HEADINGS = {
    "home": "Picked for you",
    "again": "Buy again",
    "product": "More like this",
    "cart": "Goes well with your cart",
}


@dataclass
class Session:
    visitor: str = field(default_factory=lambda: f"visitor-{secrets.token_hex(8)}")
    account: str | None = None
    cart: list[str] = field(default_factory=list)

    @property
    def user(self) -> str:
        return self.account or self.visitor


app = FastAPI(openapi_url=None)
_sessions: dict[str, Session] = {}


@app.middleware("http")
async def _keep_session(request: Request, call_next: Any) -> Response:
    request.state.key = key = request.cookies.get("session") or secrets.token_hex(16)
    response = await call_next(request)
    response.set_cookie("session", key, httponly=True, samesite="strict")
    return response


def _session(request: Request) -> Session:
    return _sessions.setdefault(request.state.key, Session())


def _whyrec() -> Iterator[Whyrec]:
    with closing(Whyrec(app.state.whyrec_port)) as whyrec:
        yield whyrec


def _product(sku: str) -> Product:
    if sku not in PRODUCTS:
        raise HTTPException(404, "There is no such product.")
    return PRODUCTS[sku]


Own = Annotated[Session, Depends(_session)]
Recommender = Annotated[Whyrec, Depends(_whyrec)]
Named = Annotated[Product, Depends(_product)]


@app.get("/")
def home(session: Own, whyrec: Recommender, thanks: bool = False) -> Response:
    note = (
        '<p class="thanks">Thank you. Your order now counts in your lists, and on the dashboard.</p>' * thanks
    )
    return _page(session, "Home", note + _shelves(whyrec.page(["home", "again"], session.user)))


@app.get("/products/{sku}")
def product_page(
    product: Named,
    session: Own,
    whyrec: Recommender,
    led_by: Annotated[str | None, Query(alias="list")] = None,
) -> Response:
    # The link carried its list's id. A purchase that follows is credited to that list, with no more work here.
    whyrec.send([{"user": session.user, "item": product.sku, "event": "view", "list": led_by or None}])
    about = f"""<section class="product">{_image(product)}<div>
        <p class="quiet">{escape(product.category)}</p><h1>{escape(product.name)}</h1>
        <p class="price">${product.price:.2f}</p>
        <form method="post" action="/cart/{product.sku}"><button>Add to cart</button></form></div></section>"""
    return _page(
        session, product.name, about + _shelves(whyrec.page(["product"], session.user, [product.sku]))
    )


@app.post("/cart/{sku}")
def add_to_cart(product: Named, session: Own, whyrec: Recommender) -> Response:
    session.cart.append(product.sku)
    whyrec.send([{"user": session.user, "item": product.sku, "event": "cart"}])
    return RedirectResponse("/cart", 303)


@app.get("/cart")
def cart(session: Own, whyrec: Recommender) -> Response:
    if not session.cart:
        return _page(session, "Cart", '<h1>Your cart is empty</h1><p><a href="/">Look around</a></p>')
    products = [PRODUCTS[sku] for sku in session.cart]
    lines = "".join(
        f"<li>{_image(each)}<span>{escape(each.name)}</span>${each.price:.2f}</li>" for each in products
    )
    total = sum(each.price for each in products)
    own = f"""<h1>Your cart</h1><ul class="lines">{lines}</ul>
        <form method="post" action="/orders"><button>Order for ${total:.2f}</button></form>"""
    return _page(session, "Cart", own + _shelves(whyrec.page(["cart"], session.user, session.cart)))


@app.post("/orders")
def order(session: Own, whyrec: Recommender) -> Response:
    line = {"user": session.user, "event": "purchase", "basket": secrets.token_hex(6)}
    counts = {sku: session.cart.count(sku) for sku in session.cart}
    whyrec.send(
        [line | {"item": sku, "quantity": n, "price": PRODUCTS[sku].price} for sku, n in counts.items()]
    )
    session.cart.clear()
    return RedirectResponse("/?thanks=1", 303)


@app.get("/sign-in")
def sign_in_page(session: Own) -> Response:
    buttons = "".join(
        f'<button formaction="/sign-in?account={account}">{name}</button>'
        for account, name in (
            ("1001", "Customer 1001"),
            ("1002", "Customer 1002"),
            (secrets.token_hex(3), "A new account"),
        )
    )
    text = "There are no passwords here. Whatever you have looked at so far goes with you."
    return _page(
        session,
        "Sign in",
        f'<h1>Sign in</h1><p>{text}</p><form method="post" class="choices">{buttons}</form>',
    )


@app.post("/sign-in")
def sign_in(
    account: Annotated[str, Query(pattern=r"^\w{1,20}$")], session: Own, whyrec: Recommender
) -> Response:
    if session.account is None:
        whyrec.sign_in(session.visitor, account)
        session.account = account
    return RedirectResponse("/", 303)


@app.post("/sign-out")
def sign_out(request: Request) -> Response:
    _sessions.pop(
        request.state.key, None
    )  # The old visitor's id stands for the account now, so they need a new one.
    return RedirectResponse("/", 303)


@app.get("/pictures/{sku}.svg")
def picture_file(product: Named) -> Response:
    return Response(picture(product), media_type="image/svg+xml")


@app.get("/shop.css")
def style() -> Response:
    return FileResponse(Path(__file__).with_name("shop.css"))


def _image(product: Product) -> str:
    return f'<img src="/pictures/{product.sku}.svg" alt="">'


def _card(row: dict[str, Any], list_id: str) -> str:
    product = PRODUCTS[row["item"]]
    badge = '<span class="badge">Featured</span>' if row.get("promoted") else ""
    return f"""<li><a href="/products/{product.sku}?{urlencode({"list": list_id})}">{_image(product)}{badge}
        <h3>{escape(product.name)}</h3></a><p>${product.price:.2f}</p>
        <p class="quiet">{escape(row.get("reason") or "")}</p></li>"""


def _shelves(lists: list[dict[str, Any]]) -> str:
    shelves = []
    for found in lists:
        if cards := "".join(_card(row, found["list"]) for row in found["items"]):
            variant = (
                f' <small class="quiet">variant: {escape(found["variant"])}</small>'
                if found["variant"]
                else ""
            )
            shelves.append(f'<h2>{_HEADINGS[found["placement"]]}{variant}</h2><ul class="shelf">{cards}</ul>')
    return "".join(shelves)


def _page(session: Session, title: str, body: str) -> Response:
    who = '<a href="/sign-in">Sign in</a>'
    if session.account:
        who = f'<form method="post" action="/sign-out"><button>Sign out {escape(session.account)}</button></form>'
    return HTMLResponse(f"""<!doctype html><html lang="en"><meta charset="utf-8">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <title>{escape(title)}</title>
        <link rel="icon" href="data:,"><link rel="stylesheet" href="/shop.css">
        <p class="banner">An example: nothing is for sale, and the other customers are simulated.
        <a href="http://127.0.0.1:{app.state.whyrec_port}/dashboard">Open the dashboard</a></p>
        <header><a class="name" href="/">The Example Shop</a>{who}
        <a href="/cart">Cart ({len(session.cart)})</a></header>
        <main>{body}</main></html>""")
