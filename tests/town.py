"""A small shop whose customers differ by occupation, gender, store and hour, and whose items have vectors."""

import numpy as np
import pandas as pd

OCCUPATIONS = ("student", "farmer", "nurse")
STORES = ("367", "406")
START = 1_700_006_400  # A midnight.


def kind(item):
    """Items come in tens: one for each occupation, one for each store, the evening's, women's, and anyone's."""
    return int(str(item)[1:]) // 10


def town(people=240):
    """The orders, and the table of users, of which the last twenty have never ordered."""
    random = np.random.default_rng(0)
    users = pd.DataFrame(
        {
            "customer_id": [f"u{n}" for n in range(people + 20)],
            "occupation": np.resize(OCCUPATIONS, people + 20),
            "gender": random.choice(["F", "M"], people + 20),
            "sign": random.choice(["Leo", "Virgo", "Libra"], people + 20),
            "age": random.integers(20, 70, people + 20),
            "email": [f"u{n}@example.com" for n in range(people + 20)],
        }
    )
    rows = []
    for n, person in enumerate(users.head(people).itertuples()):
        for visit in range(3):
            store, hour = random.integers(2), random.choice([10, 19])
            appeal = np.array([1.0, 1, 1, 0, 0, 0.1, 0.5, 2])
            appeal[[n % 3, 3 + store]] = 8
            appeal[5] += 7 * (hour == 19)
            appeal[6] += 5 * (person.gender == "F")
            chances = appeal.repeat(10)
            when = START + 86_400 * (10 * visit + random.integers(7)) + 3600 * hour
            rows += [
                (
                    person.customer_id,
                    f"i{item}",
                    when,
                    f"b{n}-{visit}",
                    STORES[store],
                    random.choice(["a", "b"]),
                )
                for item in random.choice(80, 5, replace=False, p=chances / chances.sum())
            ]
    return pd.DataFrame(rows, columns=["user", "item", "timestamp", "basket", "store", "till"]), users


def vectors(width=24):
    """For the items, and for n0 to n79, which nobody has ordered. Those of one kind lie together."""
    random = np.random.default_rng(1)
    centers = 3 + random.normal(size=(8, width))
    return {
        f"{mark}{n}": centers[n // 10] + 0.3 * random.normal(size=width) for mark in "in" for n in range(80)
    }


def kinds(lists):
    return {kind(item) for item in (lists["item"] if isinstance(lists, pd.DataFrame) else lists)}
