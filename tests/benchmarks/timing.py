"""A light HTTP client and the two ways of timing with it. The client shares its cores with what it measures."""

import http.client
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import orjson


class Connection:
    def __init__(self, url, token):
        self.http = http.client.HTTPConnection(urlsplit(url).netloc, timeout=900)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def send(self, method, path, body=None):
        self.http.request(
            method, path, body if body is None or type(body) is bytes else orjson.dumps(body), self.headers
        )
        response = self.http.getresponse()
        content = response.read()
        assert response.status < 300, (path, response.status, content[:500])
        return content


def rate(connect, action, clients, seconds):
    """Actions a second over all clients, after a fifth as long to warm up."""
    start = time.perf_counter() + seconds / 5
    end = start + seconds

    def client(number):
        connection, dice, done = connect(), random.Random(number), 0
        while time.perf_counter() < end:
            action(connection, dice)
            done += start < time.perf_counter() <= end
        return done

    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(client, range(clients))) / seconds


def seconds_of(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def median_seconds(action, times=5, warm_up=1):
    return statistics.median([seconds_of(action) for _ in range(warm_up + times)][warm_up:])


def in_turns(measures, rounds=5):
    """Each side's median. They take turns, so that a slow spell of the machine falls on all of them."""
    figures = [{name: measure() for name, measure in measures.items()} for _ in range(rounds)]
    return {name: statistics.median(each[name] for each in figures) for name in measures}
