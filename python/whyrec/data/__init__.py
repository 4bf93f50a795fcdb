"""Files, graphs and endpoints in, tidy tables out."""

from whyrec.data.dataset import Dataset, read_dataset
from whyrec.data.event_table import is_events
from whyrec.data.events import as_events, as_interactions, read_events
from whyrec.data.facts import as_facts, read_facts
from whyrec.data.likes import like_threshold
from whyrec.data.links import read_links
from whyrec.data.meeting import check_shared_items
from whyrec.data.products import likely_fees
from whyrec.data.ratings import as_ratings, read_ratings
from whyrec.data.titles import as_titles, read_titles
from whyrec.data.writing import check_table_path, write_table
from whyrec.domain.ids import id_key, id_keys
from whyrec.domain.names import WORDS

__all__ = [
    "WORDS",
    "Dataset",
    "as_events",
    "as_facts",
    "as_interactions",
    "as_ratings",
    "as_titles",
    "check_shared_items",
    "check_table_path",
    "id_key",
    "id_keys",
    "is_events",
    "like_threshold",
    "likely_fees",
    "read_dataset",
    "read_events",
    "read_facts",
    "read_links",
    "read_ratings",
    "read_titles",
    "write_table",
]
