"""A small file with an event, a doubted claim, a call for help, and personal details."""

import numpy as np
from builders import csv_of

FLOOD = ["flood", "water", "river", "basement", "sandbags", "rising", "pump", "street"]
CHAT = [f"{a}{b}" for a in ("cof", "lun", "mov", "gar", "pup", "bik") for b in ("fee", "ch", "den")]
CLAIM = "the old dam has burst above the town says @dam_watcher ring 555-010-0199"
PLEA = "we are trapped in the attic please send help to Jo at 12 Elm St, jo@mail.example"


def incident(extra="", lon=-74.0, **more):
    """Three towns over six days. The first floods on the fifth. `extra` ends every text."""
    rng, rows = np.random.default_rng(0), []

    def post(user, town, day, text, minute=None):
        hour, minute = divmod(int(rng.integers(1440)) if minute is None else minute, 60)
        north, east = rng.uniform(0.001, 0.004, 2)
        point = f"{40.7 + 0.3 * town + north:.5f}", f"{(lon + east + 180) % 360 - 180:.5f}"
        time = f"2024-06-{day + 1:02}T{hour:02}:{minute:02}:00Z"
        rows.append((f"user_{user}x", time, *point, f"{text} {extra}".strip()))

    for user in range(150):
        for day in range(6):
            post(user, user % 3, day, " ".join(rng.choice(CHAT, 5, replace=False)))
    for user in range(0, 150, 3):
        for _ in range(2):
            words = [*rng.choice(FLOOD, 5, replace=False), "user_3x", "call5550100177"]
            post(user, 0, 4, " ".join(rng.permutation(words)))
    for user in range(60):
        doubt = "FAKE, this is a hoax, not true: " * (user >= 40)
        post(user, user % 3, 5, doubt + CLAIM, 600 + 3 * user)
    post(7, 0, 4, PLEA)
    columns = dict(
        zip(("user", "time", "lat", "lon", "text"), zip(*rows, strict=True), strict=True)
    )
    columns["profile"] = [f"https://social.example/{user}" for user in columns["user"]]
    return csv_of(**columns | {name: [value] * len(rows) for name, value in more.items()})
