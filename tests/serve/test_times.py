"""The time that a posted event is stored with."""

import time
from datetime import datetime

import pytest
from tests.serve.rigs import client, everything, ids, send

FORMS = {
    "2024-01-05T00:00Z": ["20240105", 20240105, 20240105.0, "2024-01-05", 1704412800, "1704412800000"],
    "2024-01-05T12:30Z": ["20240105123000", 202401051230, "20240105T123000Z", "20240105T133000+0100"],
    "1970-01-01T00:00:07Z": [7, "7"],  # as logs number a person's orders
}


def test_each_form_of_a_time_is_read(shop):
    with client(shop) as server:
        send(server, *({"user": "ann", "item": "3", "timestamp": t} for each in FORMS.values() for t in each))
        stored = [each.timestamp for each in everything(server.app.state.live.store)]
        refused = server.post("/v1/events", json=[{"user": "ann", "item": "3", "timestamp": "20241305"}])
    meant = [datetime.fromisoformat(key.replace("Z", "+00:00")) for key, each in FORMS.items() for _ in each]
    assert stored == [each.timestamp() for each in meant]
    assert refused.status_code == 422 and "20241305 is no date" in refused.json()["detail"]


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(("done", "undone"), [("purchase", "return"), ("cart", "removal")])
def test_an_undated_undoing_follows_what_was_stamped_ahead(either, done, undone, together):
    ann = {"user": "ann", "item": "3"}
    events = [ann | {"event": done, "timestamp": time.time() + 5}, ann | {"event": undone}]
    with client(either) as server:
        for batch in [events] if together else [events[:1], events[1:]]:
            send(server, *batch)
        assert ids(server, "users", user="ann") == []
        send(server, ann | {"event": done})
        assert ids(server, "users", user="ann") == ["3"]
