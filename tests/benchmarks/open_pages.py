"""Open pages without a browser. Each sends the requests and frames that its script in `static/` would.

A write puts `MARK` plus its number in a cell, so what a page is given tells which writes it shows.
"""

import asyncio
import html
import re
import time
from bisect import bisect_right
from dataclasses import dataclass, field
from datetime import datetime

import httpx
import orjson
from websockets.asyncio.client import connect

MARK = 7_000_000_000
_MARKED = re.compile(r"7,?000,?(\d{3}),?(\d{3})")
_ASKED = {"HX-Request": "true"}
_UNASKED = _ASKED | {"X-Unasked": "true"}


def _attribute(name, text):
    return [html.unescape(each) for each in re.findall(rf'\bdata-{name}="([^"]*)"', text)]


@dataclass
class OpenPage:
    path: str
    session: str
    address: str = ""
    shown: list = field(default_factory=list)
    """When it was given something, and the newest write in that."""

    async def follow(self, http, loading, is_live):
        cookie = {"Cookie": f"sessionid={self.session}"}

        async def get(path, headers=_ASKED):
            return (await http.get(path, headers=headers | cookie)).raise_for_status().text

        url = str(http.base_url).rstrip("/")
        async with loading:
            await self.load(get, await get(f"{self.path}?{self.address}", {}))
            socket = await connect(
                f"{url.replace('http', 'ws')}/ws{self.path}", origin=url, additional_headers=cookie, proxy=None
            )
        async with socket:
            told = None
            while True:
                if (window := self.window()) and self.place() != told:
                    told = self.place()
                    await socket.send(orjson.dumps(window).decode())
                message = await socket.recv()
                await self.changed(get, {} if message == "changed" else orjson.loads(message))
                is_live.set()

    async def load(self, get, page):
        pass

    def window(self):
        return None

    def place(self):
        return self.address

    def show(self, text):
        """Every page has its newest write first."""
        if found := _MARKED.search(text):
            self.shown.append((time.time(), int("".join(found.groups()))))

    def lags(self, writes):
        """For each `(number, time)`, the seconds until the page showed that write or a later one."""
        return [next((at - sent for at, newest in self.shown if newest >= number), None) for number, sent in writes]


class Grid(OpenPage):
    """tables/live.js and rows.js, scrolled to the top."""

    async def load(self, get, page):
        self.digest = _attribute("digest", page)[0]
        await get(f"{self.path}/count?{self.address}")

    def window(self):
        return {"address": self.address, "pages": {"": self.digest}, "record": None}

    async def changed(self, get, message):
        page = message["pages"][0] if message else orjson.loads(await get(f"{self.path}/rows?{self.address}&cursor="))
        self.digest = page["digest"]
        self.show(page["rows"])
        if not message:
            await get(f"{self.path}/count?{self.address}")


class Dashboard(OpenPage):
    """dashboards/dashboard.js."""

    async def load(self, get, page):
        self.digests = {
            id_: _attribute("digest", await get(f"{self.path}/tiles/{id_}"))[0] for id_ in _attribute("tile", page)
        }

    def window(self):
        return {"filters": {}}

    async def changed(self, get, message):
        for id_, digest in message["tiles"].items():
            if digest != self.digests[id_]:
                drawn = message["drawn"].get(id_) or await get(f"{self.path}/tiles/{id_}")
                self.digests[id_] = _attribute("digest", drawn)[0]
                self.show(drawn)


class Board(OpenPage):
    """saved_views/deck.js."""

    async def load(self, get, page):
        self.digest = _attribute("digest", page)[0]

    def window(self):
        return {"address": self.address}

    async def changed(self, get, message):
        if message["cards"] != self.digest:
            drawn = message["drawn"] or await get(f"{self.path}/cards?{self.address}")
            self.digest = _attribute("digest", drawn)[0]
            self.show(drawn)


class Conversation(OpenPage):
    """timeline/conversation.js. Its cards hold no values, so a write is known by its time."""

    async def changed(self, get, message):
        drawn = message.get("drawn") or await get(f"{self.path}/lines?start=&", _UNASKED)
        newest = max(map(datetime.fromisoformat, re.findall(r'datetime="([^"]+T[^"]+)"', drawn)))
        self.shown.append((time.time(), newest.timestamp()))
        if not message:
            await get(self.path.replace("/messages", "/sidebar/links"), _UNASKED)

    def lags(self, writes):
        finished = [newest for _at, newest in self.shown]
        places = [(bisect_right(finished, sent), sent) for _number, sent in writes]
        return [self.shown[place][0] - sent if place < len(finished) else None for place, sent in places]


def keep_open(url, pages, pipe):
    """For a process of its own. It says when all the pages are live, and sends them back when it is told to end."""

    async def run():
        async with httpx.AsyncClient(base_url=url, timeout=600, trust_env=False) as http, asyncio.TaskGroup() as group:
            loading, events = asyncio.Semaphore(4), [asyncio.Event() for _page in pages]
            tasks = [
                group.create_task(page.follow(http, loading, each)) for page, each in zip(pages, events, strict=True)
            ]
            for each in events:
                await each.wait()
            pipe.send("live")
            await asyncio.to_thread(pipe.recv)
            for task in tasks:
                task.cancel()

    asyncio.run(run())
    pipe.send(pages)
