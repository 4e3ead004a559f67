"""Sending alerts on, by webhook, e-mail or any other service that Apprise knows."""

from collections.abc import Sequence

import xxhash

from themeatlas.base.errors import AtlasError
from themeatlas.figures import alerts
from themeatlas.figures.privacy import Privacy
from themeatlas.pipeline.corpus import Corpus
from themeatlas.workspace import alerting, store


class Courier:
    """An alert is marked as delivered once it is sent, so a crash may repeat one but loses none."""

    def __init__(self, addresses: Sequence[str]) -> None:
        self._services = {}
        for number, address in enumerate(addresses, 1):
            from apprise import Apprise  # a second that most runs can do without

            if not (service := Apprise()).add(address):  # the address may hold a password
                raise AtlasError(
                    f"Address {number} to notify cannot be used. Write a webhook as "
                    "jsons://host/path, and e-mail as mailtos://user:password@host?to=address."
                )
            self._services[xxhash.xxh3_64_hexdigest(address.encode())] = service

    def enrol(self, project: str) -> None:
        """A new address gets the alerts from now on."""
        known, last = store.records(project, "delivered"), alerting.count(project)
        store.note(project, [("delivered", key, last) for key in self._services.keys() - known])

    def is_behind(self, project: str) -> bool:
        sent = store.records(project, "delivered")
        return any(sent.get(key, 0) < alerting.count(project) for key in self._services)

    def deliver(self, project: str, corpus: Corpus) -> None:
        """In order. One service that fails does not hold up the others."""
        drill, failed = "[Drill] " * bool(store.records(project, "replay")), []
        for number, (key, service) in enumerate(self._services.items(), 1):
            for alert in alerting.after(project, store.records(project, "delivered").get(key, 0)):
                title, body = alerts.message(alert, corpus, Privacy(corpus))
                if not service.notify(body, drill + title, "warning", body_format="text"):
                    failed.append(str(number))
                    break
                store.note(project, [("delivered", key, alert.number)])
        if failed:
            raise AtlasError(
                f"Alerts cannot be delivered to address {', '.join(failed)}. They are kept, "
                "and will be sent when it answers."
            )
