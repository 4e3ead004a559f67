"""A search as the command line prints it."""

import json

from themeatlas.figures import cards, matches
from themeatlas.figures.printouts import printable
from themeatlas.pipeline.search import Matches


def as_text(found: Matches, limit: int, order: str) -> str:
    lines = [matches.headline(found, "place")]
    for post in matches.about(found, found.first(limit, order)).to_dict("records"):
        lines += ["", " ".join(post["text"].split()), f"  {cards.post_facts(post)}"]
    return printable("\n".join(lines))


def as_json(found: Matches, limit: int, order: str) -> dict:
    table = found.table(limit, order).rename_axis("id").reset_index()
    return {
        "matches": len(found),
        "copies": found.copies,
        "counts": {name: counts[counts > 0].to_dict() for name, counts in found.counts.items()},
        "posts": json.loads(table.to_json(orient="records", date_format="iso", double_precision=5)),
    }
