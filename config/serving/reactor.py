"""Twisted's reactor, on uvloop. Importing this installs it."""

import uvloop
from twisted.internet import asyncioreactor

event_loop = uvloop.new_event_loop()
asyncioreactor.install(event_loop)
