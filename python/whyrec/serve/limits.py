"""How much one request may ask. docs/serving.md states each."""

MOST_BYTES = 2**20  # This bounds a body.
MOST_BATCH = 1000  # This bounds the events or items of one write.
MOST_HISTORY = 1000  # This bounds the items of a history or a basket.
MOST_FILTERED = 10_000  # This bounds the items of allow or deny.
MOST_FACTS = 50  # This bounds each of only, at_most, mute and boost.
MOST_N = 500  # This bounds the items of all the lists in one answer.
MOST_OFFSET = 1000  # All the lists of one answer may pass over this many places.
MOST_STEERED = 10_000  # This bounds the people times the entries of `history`, `mute` and `boost`.
MOST_PLACEMENTS = 20  # This bounds one page.
MOST_CONTEXT = 20  # This bounds the values of an event's context.
MOST_ID = 200  # This bounds the characters of an id.
MOST_TEXT = 10_000  # This bounds the characters of a fact.
MOST_STORED = 10_000  # Of a person's events since the last fit, only so many of the latest count.
MOST_WAITING = 256  # With more requests than this, a worker answers 503.
IDLE_SECONDS = 620  # A load balancer must close a kept connection first, and waits up to 600 seconds.
BODY_SECONDS = 10
READ_SECONDS = 2  # If the database takes longer, a list is made without it.
WRITE_SECONDS = 15
MOST_DIMENSIONS = 8192  # This bounds the numbers of a vector.
