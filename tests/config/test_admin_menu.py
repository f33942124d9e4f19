from config.operations.admin_menu import navigation


def test_every_entry_is_on_the_first_page_and_opens(cast, signed_in):
    client = signed_in(cast.root)
    first_page = client.get("/admin/").text

    for entry in (entry for group in navigation(None) for entry in group["items"]):
        assert first_page.count(f'href="{entry["link"]}"') >= 2
        assert client.get(entry["link"]).status_code == 200, entry["title"]
