"""How much one request may ask. docs/serving.md states each."""

MOST_BYTES = 2**20  # of a body
MOST_BATCH = 1000  # events or items in one write
MOST_HISTORY = 1000  # items of a history or a basket
MOST_FILTERED = 10_000  # items of allow or deny
MOST_FACTS = 50  # of only, at_most, mute or boost
MOST_N = 500  # items of all the lists in one answer
MOST_OFFSET = 1000  # places that all the lists of one answer pass over
MOST_STEERED = 10_000  # people, times the entries of `history`, `mute` and `boost`
MOST_PLACEMENTS = 20  # of one page
MOST_CONTEXT = 20  # values of an event
MOST_ID = 200  # characters
MOST_TEXT = 10_000  # characters of a fact
MOST_STORED = 10_000  # of a person's events since the last fit, the latest count
MOST_WAITING = 256  # requests in one worker, beyond which it answers 503
IDLE_SECONDS = 620  # for a kept connection. A load balancer must close it first, and waits up to 600.
BODY_SECONDS = 10
READ_SECONDS = 2  # for the database, after which a list is made without it
WRITE_SECONDS = 15
MOST_DIMENSIONS = 8192  # numbers of a vector
