"""Servers on loopback that page, limit and refuse as each service's documents say."""

import json
import threading
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit


def stamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat("T", "milliseconds")[:-6] + "Z"


def seconds(written):
    return datetime.fromisoformat(written).timestamp()


class Service:
    """Answers are (status, body, headers). Those in `faults` are given first, one each."""

    def __init__(self, clock):
        self.clock, self.posts, self.asked, self.faults = clock, [], [], []
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                address = urlsplit(self.path)
                request = SimpleNamespace(
                    method=self.command,
                    path=address.path,
                    query=dict(parse_qsl(address.query)),
                    headers=self.headers,
                    token=self.headers.get("Authorization", "").removeprefix("Bearer "),
                    body=self.rfile.read(int(self.headers.get("Content-Length", 0))),
                )
                service.asked.append(request)
                answer = service.faults.pop(0) if service.faults else service.answer(request)
                status, body, headers = answer() if callable(answer) else answer
                if not isinstance(body, bytes):
                    body = (body if isinstance(body, str) else json.dumps(body)).encode()
                self.send_response_only(status)
                usual = {"Date": formatdate(clock(), usegmt=True), "Content-Length": len(body)}
                for name, value in (usual | headers).items():
                    self.send_header(name, value)
                with suppress(ConnectionError):  # the client may have given up
                    self.end_headers()
                    self.wfile.write(body)

            do_POST = do_GET

        self._server = HTTPServer(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def post(self, count=1, ago=0, apart=0.0):
        """Posts that say their own number. The last was written `ago` seconds before now."""
        for left in reversed(range(count)):
            self.posts.append((len(self.posts) + 1, self.clock() - ago - left * apart))

    @property
    def texts(self):
        return sorted(f"post {number}" for number, _ in self.posts)

    def newest_first(self):
        return sorted(self.posts, key=lambda post: post[::-1], reverse=True)


class GeoRss(Service):
    path = "/alerts.rss"

    def answer(self, request):
        tag = f'"{len(self.posts)}"'
        if request.headers.get("If-None-Match") == tag:
            return 304, b"", {}
        items = "".join(
            f"<item><guid>{number}</guid><title>post {number}</title>"
            f"<pubDate>{formatdate(when)}</pubDate><g:point>43.3 -0.4</g:point></item>"
            for number, when in self.newest_first()[:20]
        )
        body = f'<rss xmlns:g="http://www.georss.org/georss"><channel>{items}</channel></rss>'
        return 200, body, {"ETag": tag, "Last-Modified": formatdate(0, usegmt=True)}


class Open311(Service):
    path = "/v2/requests.json?jurisdiction_id=town.example"
    pages, limit, oldest_first, unnumbered = True, 50, False, ()

    def answer(self, request):
        query = request.query
        start, end = seconds(query["start_date"]), seconds(query["end_date"])
        if "jurisdiction_id" not in query or end - start > 90 * 86_400:
            return 400, [{"code": 400, "description": "Bad request"}], {}
        found = [post for post in self.newest_first() if start <= int(post[1]) <= end]
        skipped = (int(query["page"]) - 1) * self.limit * self.pages
        found = [
            {
                "service_request_id": "" if number in self.unnumbered else number,
                "service_code": "006",
                "service_name": "Flooding",
                "description": f"post {number}",
                "requested_datetime": stamp(int(when)),
                "lat": 43.3,
                "long": -0.4,
            }
            for number, when in found[:: -1 if self.oldest_first else 1][skipped:][: self.limit]
        ]
        if request.path.endswith(".json"):
            return 200, found, {}
        cells = ("".join(f"<{k}>{v}</{k}>" for k, v in each.items()) for each in found)
        requests = "".join(f"<request>{each}</request>" for each in cells)
        return 200, f"<service_requests>{requests}</service_requests>", {}


class Mastodon(Service):
    path = "/tags/flood"
    token, ids_by_arrival = "", False

    def answer(self, request):
        if request.token != self.token:
            return 401, {"error": "The access token is invalid"}, {}
        if request.path != "/api/v1/timelines/tag/flood":
            return 404, {"error": "Record not found"}, {}
        ids = {
            number if self.ids_by_arrival else (int(when * 1000) << 16) + number: (number, when)
            for number, when in self.posts
        }
        found = sorted(key for key in ids if key < int(request.query.get("max_id", 2**63)))
        statuses = [
            {
                "id": str(key),
                "uri": f"https://town.example/statuses/{ids[key][0]}",
                "created_at": stamp(ids[key][1]),
                "account": {"acct": "ann"},
                "content": f"<p>post {ids[key][0]}</p>",
            }
            for key in found[::-1][: min(int(request.query.get("limit", 20)), 40)]
        ]
        return 200, statuses, {"X-RateLimit-Remaining": 299}


class Bluesky(Service):
    path = "/xrpc/app.bsky.feed.searchPosts?q=flood"
    password, deepest = "", 300
    access = refresh = ""

    def answer(self, request):
        if request.method == "POST":
            return self._session(request)
        if self.password and not request.token:
            return 403, "<html>Forbidden</html>", {}
        if request.token != self.access:
            return 400, {"error": "ExpiredToken", "message": "Token has expired"}, {}
        query = request.query
        since, until = seconds(query["since"]), seconds(query.get("until", "2999-01-01T00:00Z"))
        found = [post for post in self.newest_first() if since <= round(post[1], 3) < until]
        start = int(query.get("cursor", 0))
        end = start + min(int(query["limit"]), 100)
        posts = [
            {
                "uri": f"at://did:plc:a/app.bsky.feed.post/{number}",
                "author": {"did": "did:plc:a", "handle": "ann"},
                "record": {"createdAt": stamp(when), "text": f"post {number}"},
                "indexedAt": stamp(when + number % 3),
            }
            for number, when in found[start:end]
        ]
        onward = {"cursor": str(end)} if end < min(len(found), self.deepest) else {}
        return 200, {"posts": posts} | onward, {}

    def _session(self, request):
        if request.path.endswith("refreshSession"):
            if request.token != self.refresh:
                return 400, {"error": "ExpiredToken"}, {}
        elif json.loads(request.body) != {"identifier": "ann", "password": self.password}:
            return 401, {"error": "AuthenticationRequired"}, {}
        self.access, self.refresh = (f"{kind}-{len(self.asked)}" for kind in ("access", "refresh"))
        return 200, {"accessJwt": self.access, "refreshJwt": self.refresh}, {}
