"""Looking through the posts that have arrived, and keeping the alerts that they raise."""

import threading
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from themeatlas.base.progress import Progress, silent
from themeatlas.base.settings import Settings
from themeatlas.base.windowing import Windowing
from themeatlas.geo.towns import name_places
from themeatlas.pipeline import signs
from themeatlas.pipeline.alerts import Alert, Sighting, merged
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.bursting import bursting
from themeatlas.pipeline.corpus import open_corpus
from themeatlas.workspace import alerting, projects, store
from themeatlas.workspace.following import Follower

_AT_ONCE = 50_000
_WIDE_KM = 150


class Lookout:
    """Alerts come from default settings, so that no choice of what to show can change them.

    They are stored in one transaction with the number of posts examined. So after a crash, posts
    are examined again only if their alerts were lost.
    """

    def __init__(self, project: str, progress: Progress = silent) -> None:
        self.project, source = project, projects.find(project).setup.source
        self.follower = Follower.of(project, open_corpus(source, progress), source, Settings())
        self._reviewed: Atlas | None = None
        self._keeping = threading.Lock()

    @property
    def examined(self) -> int:
        """The files that a project starts with are its past, and raise nothing."""
        return store.records(self.project, "lookout").get("examined", len(self.follower.first))

    def look(self, progress: Progress = silent, patient: bool = False) -> list[Alert]:
        """Scan the new posts, and give the alerts that they raised."""
        latest, raised = self.follower.latest(progress, patient), []
        corpus = latest.fit.corpus
        for start in range(self.examined, len(corpus), _AT_ONCE):
            progress("Looking for alerts", start / len(corpus))
            new = range(start, min(start + _AT_ONCE, len(corpus)))
            seen = [
                *bursting(latest.grower, latest.fit, new, alerting.settings(self.project)),
                *map(Sighting, signs.urgent(corpus, new, store.records(self.project, "urgent"))),
            ]
            raised += self._keep(seen, [("lookout", "examined", new.stop)])
        return raised

    def review(self, progress: Progress = silent, patient: bool = False) -> list[Alert]:
        """Claims and silences are slow to find, and so are sought once for each fit."""
        fit, project = self.follower.latest(progress, patient).fit.settled, self.project
        if fit is self._reviewed or len(fit.corpus) == len(self.follower.first):
            return []
        self._reviewed, how = fit, Windowing(**store.records(project, "windowing"))
        raised = self._keep(list(map(Sighting, signs.quiet(fit))))
        cues, since = store.records(project, "cues"), len(self.follower.first)
        claims = signs.claims(fit.corpus, since, how, cues, progress)
        return raised + self._keep(list(map(Sighting, claims)))

    def _keep(self, seen: Sequence[Sighting], also: store.Records = ()) -> list[Alert]:
        with self._keeping:
            known = {alert.id: alert for alert in alerting.alerts(self.project)} if seen else {}
            changed = list(map(_named, merged(known.values(), seen)))
            store.note(self.project, [*alerting.as_records(changed), *also])
        return [alert for alert in changed if alert.id not in known]


def _named(alert: Alert) -> Alert:
    if alert.lat is None or alert.kind == "quiet":
        return alert
    if alert.radius_km > _WIDE_KM:
        return replace(alert, place="")
    at = (np.array([each]) for each in (alert.lat, alert.lon, max(alert.radius_km / 3, 0.5)))
    return replace(alert, place=name_places(*at)[0])
