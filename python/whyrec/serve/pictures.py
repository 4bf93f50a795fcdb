"""The addresses of the catalog's pictures, and the only places from which the dashboard may load any."""

import re
import threading
from collections import Counter
from collections.abc import Mapping, Sequence

from whyrec.errors import InputError
from whyrec.files import stamp_of
from whyrec.serve.background import log
from whyrec.serve.storefront import Storefront
from whyrec.text import plain

_MOST_ORIGINS = 20
# Nothing else may get into the policy's header, whatever a catalog holds.
_ORIGIN = re.compile(r"https?://[a-z0-9]([a-z0-9.-]{0,200})(:\d{1,5})?(?=/)", re.ASCII | re.IGNORECASE)


class Pictures:
    """The catalog is read when the dashboard is first opened, and again once it or the model has changed."""

    def __init__(self, shop: Storefront):
        self._shop, self._lock = shop, threading.Lock()
        self._version: object = None
        self._catalog: Mapping[str, str] = {}
        self._origins: Counter[str] = Counter()

    def _refresh(self) -> None:
        project, live = self._shop.lineup.project, self._shop.live
        with self._lock:
            version = (project.catalog, live.swaps, [stamp_of(path) for path in project.catalog.source])
            if version != self._version:
                self._version = version
                try:
                    self._catalog = project.images() if project.catalog.image else {}
                except (InputError, OSError) as error:
                    log.warning("The dashboard has no pictures. %s", plain(error))
                self._origins = _origins(self._catalog)

    def _posted(self) -> dict[str, str]:
        """Return the pictures of the items that were sent to the server."""
        column = self._shop.lineup.project.catalog.image or "image"
        images = {each.item: (each.facts or {}).get(column) for each in self._shop.live.items()}
        return {item: image for item, image in images.items() if isinstance(image, str)}

    def of(self, items: Sequence[str]) -> list[str | None]:
        self._refresh()
        posted = self._posted()
        return [posted.get(item) or self._catalog.get(item) for item in items]

    def origins(self) -> list[str]:
        self._refresh()
        return [origin for origin, _ in (self._origins + _origins(self._posted())).most_common(_MOST_ORIGINS)]


def _origins(images: Mapping[str, str]) -> Counter[str]:
    return Counter(found[0].lower() for image in images.values() if (found := _ORIGIN.match(image)))
