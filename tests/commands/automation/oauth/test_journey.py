"""The official MCP client signs in, with a person at a real browser."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import httpx2
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata
from playwright.sync_api import expect

from tests.commands.automation.oauth.test_protocol import age
from tests.support.agents import send
from tests.support.browser import look
from tests.support.cast import Bearer
from tests.support.oauth import App, query_of

# What a client that lives in a web page of another origin can read.
FROM_A_PAGE = """async ([url, token]) => {
  const headers = { "Content-Type": "application/json", Accept: "application/json, text/event-stream" };
  const post = (to, body, more) =>
    fetch(to, { method: "POST", body: JSON.stringify(body), headers: { ...headers, ...more } });
  const get = async (from) => (await fetch(from, { headers: { "MCP-Protocol-Version": "2025-06-18" } })).json();
  const list = { jsonrpc: "2.0", id: 1, method: "tools/list" };
  const challenge = (await post(url, list)).headers.get("WWW-Authenticate");
  const resource = await get(challenge.match(/resource_metadata="(.*?)"/)[1]);
  const server = await get(`${resource.authorization_servers[0]}/.well-known/oauth-authorization-server`);
  const trade = { method: "POST", body: new URLSearchParams({ grant_type: "password" }) };
  return {
    registered: (await post(server.registration_endpoint, { redirect_uris: [location.origin] })).status,
    traded: (await (await fetch(server.token_endpoint, trade)).json()).error,
    tools: (await (await post(url, list, { Authorization: `Bearer ${token}` })).json()).result.tools.length,
    page: await fetch(server.authorization_endpoint).then(() => "read", () => "closed"),
  };
}"""


class Agent:
    """It keeps its credentials as the library's `TokenStorage`, and hands the address of each sign-in to a person."""

    def __init__(self, url, receiver):
        self.url, self.receiver, self.to_open = url, receiver, Queue()
        self.tokens = self.client_info = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client_info

    async def set_client_info(self, client_info):
        self.client_info = client_info

    async def open_browser(self, address):
        self.to_open.put(address)

    async def await_answer(self):
        received = await asyncio.to_thread(self.receiver.wait_for, 1, 90)
        return AuthorizationCodeResult(**query_of(received[0].path))

    async def order(self, name):
        metadata = OAuthClientMetadata(client_name="Shopping agent", redirect_uris=[f"{self.receiver.url}/back"])
        auth = OAuthClientProvider(self.url, metadata, self, self.open_browser, self.await_answer)
        async with (
            httpx2.AsyncClient(auth=auth, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(self.url, http_client=http)) as client,
        ):
            assert {"search-records", "order"} <= {tool.name for tool in (await client.list_tools()).tools}
            found = (await client.call_tool("search-records", {"text": name})).structured_content["records"][0]
            return (await client.call_tool("order", {"product": {"id": found["id"]}})).structured_content["status"]


def test_the_official_client_signs_in_finds_a_product_by_name_and_orders_it(cast, shop, server, receiver, visit):
    products = {name: shop.add(Name=name)["id"] for name in ("Chai latte", "Chai", "Chang")}
    link = {"type": "link", "table": "Items"}
    orders = shop.table("Orders", Product=link, By="user")
    step = {"kind": "insert", "table": "Orders", "values": {"Product": "$input.product", "By": "$user"}}
    shop.command("Order", [{"name": "product", **link}], [step])
    person, agent = cast.member, Agent(f"{server.url}/mcp/chatroom/{cast.room.id}", receiver)
    # The app's own page, which needs no icon.
    receiver.answers.append((200, b'<link rel="icon" href="data:,">Connected', {"Content-Type": "text/html"}))
    with ThreadPoolExecutor(1) as elsewhere:
        ordering = elsewhere.submit(asyncio.run, agent.order("chai"))
        address = agent.to_open.get(timeout=60)
        page = visit(None, address)
        page.get_by_label("Username").fill(person.username)
        page.get_by_label("Password").fill(person.password)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text("Shopping agent asks to act as you in the room Shop.")).to_be_visible()
        look(page, "oauth-consent")
        look(visit(person, address, language="zh-hant", narrow=True, dark=True), "oauth-consent-zh")
        for box in page.get_by_role("checkbox").all():
            box.uncheck()
        page.get_by_role("button", name="Allow").click()
        expect(page.get_by_text("Tick at least one")).to_be_visible()
        for box in page.get_by_role("checkbox").all():
            box.check()
        page.get_by_role("button", name="Allow").dblclick()
        assert ordering.result(60) == "succeeded"

        first = agent.tokens.refresh_token
        age(cast, hours=2)
        assert elsewhere.submit(asyncio.run, agent.order("Chang")).result(60) == "succeeded"
    assert agent.tokens.refresh_token != first and agent.to_open.empty()
    assert shop.rows(orders) == [{"Product": products[name], "By": str(person.id)} for name in ("Chai", "Chang")]

    foreign = page.context.browser.new_page()
    receiver.answers.append((200, b'<link rel="icon" href="data:,">', {"Content-Type": "text/html"}))
    foreign.goto(receiver.url)
    seen = foreign.evaluate(FROM_A_PAGE, [agent.url, agent.tokens.access_token])
    foreign.close()
    assert seen == {"registered": 201, "traded": "unsupported_grant_type", "tools": 5, "page": "closed"}

    page = visit(person, "/account")
    expect(page.locator("#apps li")).to_contain_text(["Shopping agent"])
    look(page, "oauth-grants")
    page.get_by_role("button", name="Connect an app").click()
    expect(page.get_by_text(agent.url)).to_be_visible()
    look(page, "oauth-addresses")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Disconnect Shopping agent").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Disconnect").click()
    expect(page.get_by_text("The app was disconnected.")).to_be_visible()
    expect(page.locator("#apps li")).to_have_count(0)
    assert send(cast, Bearer(agent.tokens.access_token), "tools/list").status_code == 401
    look(visit(cast.outsider, address, language="zh-hant"), "oauth-refused-zh")

    # The end of a host says whose it is, so no length may push that off the screen.
    back = f"https://{'trusted.' * 12}other.example/"
    app = App(cast.room, client_name="W" * 80, redirect_uris=[back])
    page = visit(person, app.address(redirect_uri=back, resource=agent.url), narrow=True)
    assert page.get_by_text("other.example").evaluate("host => host.getBoundingClientRect().right < innerWidth")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
