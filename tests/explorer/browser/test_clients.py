"""One explorer holds the work for two clients, and neither's readers see the other's."""

import re
from urllib.parse import parse_qs, urlsplit
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from tests.support.crawls import linkatlas
from tests.support.screens import explorer
from tests.support.server import Site, links_to

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("team")
    for name, host, paths in (("a1", "a", "x"), ("a2", "a", "xy"), ("a3", "a", "xyz"), ("b1", "b", "x")):
        with Site({"/": links_to(*(f"/{path}" for path in paths))}, fallback="A page") as site:
            linkatlas("crawl", f"{host}.example", "--out", workspace / name, "--render", "never", *site.flags)
    with explorer("--workspace", workspace, "--allow-host", "127.0.0.1") as server:
        server.workspace = workspace
        server.owner = lambda: f"{server.url}?token={(workspace / 'token').read_text()}"
        yield server


def save(screen, name):
    screen.button("Save").click()
    screen.fill("Name", name)
    screen.button("Save as a new view").click()
    expect(screen.page.locator(".view-title h2")).to_have_text(name)
    expect(screen.dialog).to_have_count(0)


def read_only_link(screen):
    screen.button("Share").click()
    link = screen.dialog.get_by_label("Read-only link", exact=True).input_value()
    screen.page.keyboard.press("Escape")
    expect(screen.dialog).to_have_count(0)
    return link


def test_a_view_stays_with_its_site_until_its_owner_moves_it(team, open_screen, tmp_path):
    owner = open_screen(team.owner() + "&crawl=a1&dataset=pages&q=depth+%3D+1")
    save(owner, "For A")
    reader = open_screen(read_only_link(owner))
    owner.pick("Crawl", "b1")
    expect(owner.page.locator(".view-title")).to_have_count(0)

    owner.tab("Views").click()
    expect(owner.page.get_by_role("row", name="For A")).to_contain_text("Shared witha.example")
    owner.link("For A").click()
    owner.says("Shared with a.example, not with this site")
    assert "view" not in parse_qs(urlsplit(read_only_link(owner)).query)
    owner.button(re.compile("^Share$")).click()
    for label in ("View file", "Snapshot"):
        assert "For A" not in owner.download(owner.dialog.get_by_role("link", name=label).first, tmp_path).read_text(
            "utf-8"
        )
    owner.page.keyboard.press("Escape")
    expect(owner.dialog).to_have_count(0)
    owner.type('url contains "b.example"')
    owner.button("Save").click()
    expect(owner.dialog).to_contain_text("can't be updated from a crawl of b.example")
    expect(owner.button("Update the view")).to_have_count(0)
    owner.fill("Name", "for a")
    owner.button("Save as a new view").click()
    expect(owner.problem).to_contain_text("Another view is named 'for a'")
    owner.page.keyboard.press("Escape")
    reader.tab("Views").click()
    reader.link("For A").click()
    expect(reader.query).to_have_text("depth = 1")

    owner.tab("Views").click()
    owner.button("Edit For A").click()
    owner.select("Shared with", "b.example")
    owner.button("Save the changes").click()
    expect(owner.page.get_by_role("row", name="For A")).to_contain_text("Shared withb.example")
    reader.tab("Views").click()
    reader.says("None yet.")


def test_an_update_keeps_the_typed_note(team, open_screen):
    owner = open_screen(team.owner() + "&crawl=b1")
    save(owner, "Заметки")
    owner.facet("Link position", "Main").click()
    owner.button("Save").click()
    owner.fill("Note", "Typed with the update")
    owner.button("Update the view").click()
    expect(owner.page.locator(".view-title")).to_have_text("ЗаметкиTyped with the update")
    assert "position = main" in (team.workspace / "views" / "заметки.toml").read_text("utf-8")

    owner.button("Save").click()
    owner.fill("Note", "Ours")
    linkatlas("view", "rename", "заметки", "Заметки", "--note", "Theirs", "--workspace", team.workspace)
    owner.button("Update the view").click()
    expect(owner.problem).to_contain_text("just changed this view's note to: Theirs")
    expect(owner.page.get_by_role("textbox", name="Note")).to_have_value("Ours")


def test_an_update_keeps_the_earlier_crawl_where_another_had_to_stand_in(team, open_screen):
    linkatlas(
        "view", "save", "Kept", "page_changes", "", "--crawl", "a3", "--before", "a2", "--workspace", team.workspace
    )
    owner = open_screen(team.owner() + "&crawl=a2&view=kept")
    owner.button("Save").click()
    owner.fill("Note", "Only a note")
    owner.button("Update the view").click()
    owner.says("The view is updated.")
    assert 'before = "a2"' in (team.workspace / "views" / "kept.toml").read_text()
    linkatlas("view", "delete", "kept", "--yes", "--workspace", team.workspace)


def test_an_imported_view_says_that_no_bundle_has_it(team, open_screen, tmp_path):
    (tmp_path / "it.toml").write_text('format_version = 1\nname = "Sent to us"\ndataset = "pages"\nquery = ""')
    owner = open_screen(team.owner() + "&crawl=a2&screen=views")
    owner.upload("Import a view", tmp_path / "it.toml")
    owner.says("In no bundle or read-only link")
    owner.button(re.compile("^Share$")).click()
    expect(owner.dialog).to_contain_text("Left out: 'Sent to us', which is shared with no site")
    owner.page.keyboard.press("Escape")
    owner.button("Share it with a.example").click()
    expect(owner.page.locator(".view-title")).to_have_text("Sent to us")
    owner.button("Share").click()
    bundle = owner.download(owner.page.get_by_role("link", name="Bundle"), tmp_path)
    assert any(name.endswith("sent-to-us.toml") for name in ZipFile(bundle).namelist())


def test_a_link_to_a_comparison_names_what_it_opens(team, open_screen):
    owner = open_screen(team.owner() + "&crawl=a3&dataset=page_changes&before=a1&q=change+%3D+added")
    owner.button("Share").click()
    expect(owner.dialog).to_contain_text("all pages and links of a3 and of a1, and no other crawl")
    owner.page.keyboard.press("Escape")
    owner.pick("Earlier crawl", "b1")
    owner.button("Share").click()
    expect(owner.dialog).to_contain_text("b1, a crawl of another site, b.example")
    expect(owner.dialog.get_by_label("Link", exact=True)).to_be_visible()
    assert "token=" not in owner.dialog.inner_html()
    owner.dialog.get_by_text("Let the read-only link open").click()
    reader = open_screen(owner.dialog.get_by_label("Read-only link", exact=True).input_value())
    reader.shows(2, "pages")
    reader.page.get_by_role("button", name="Crawl", exact=True).click()
    expect(reader.page.get_by_role("option")).to_have_text([re.compile("^b1"), re.compile("^a3")])


def test_a_saved_comparison_keeps_its_crawl_and_blocks_no_snapshot(team, open_screen, tmp_path):
    owner = open_screen(team.owner() + "&crawl=a3&dataset=page_changes&before=a1&q=change+%3D+added")
    save(owner, "Since the first")
    owner.tab("Views").click()
    owner.link("Since the first").click()
    owner.shows(2, "pages")
    expect(owner.page.locator(".view-title")).to_have_text("Since the first")

    owner.page.goto(team.url + "?crawl=a1&dataset=pages")
    save(owner, "All pages")
    owner.tab("Views").click()
    owner.button("Snapshot for a client").click()
    expect(owner.dialog).to_contain_text("Since the first is left out. Changes need a crawl to compare with.")
    assert "All pages" in owner.download(owner.page.get_by_role("link", name="Download the"), tmp_path).read_text(
        "utf-8"
    )


def test_a_new_token_withdraws_the_links_of_a_running_server(team, open_screen):
    owner = open_screen(team.owner() + "&crawl=b1&dataset=pages")
    reader = open_screen(read_only_link(owner))
    reader.shows(2, "pages")
    # The owner's tab must not learn of it, so that its next click goes through the socket that is still open.
    owner.page.route("**/api/access", lambda route: route.fulfill(status=204))
    owner.button("Save").click()
    owner.fill("Name", "Too late")

    result = linkatlas("explore", "--new-token", "--no-browser", "--port", team.port, "--workspace", team.workspace)
    assert "All earlier links are withdrawn" in result.stderr
    with owner.page.expect_response(lambda response: response.status == 401):
        owner.button("Save as a new view").click()
    assert not (team.workspace / "views" / "too-late.toml").exists()
    reader.says("Your link to this explorer was withdrawn")
    open_screen(team.owner() + "&crawl=b1&dataset=pages").shows(2, "pages")
