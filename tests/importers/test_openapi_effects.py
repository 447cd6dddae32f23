"""An operation's words can make its effect more cautious than its method, and never less."""

import pytest

from tests.importers.test_openapi import api

CASES = """
destructive | POST /account/delete | |
destructive | POST /users/{id}:purge | |
destructive | POST /delete/{id} | |
destructive | POST /items/bulk-delete | |
destructive | POST /chat.deleteMessage | |
destructive | POST /cache/flush | postCacheFlush |
destructive | POST /?Action=TerminateInstances | |
destructive | POST /a | revokeKeys |
destructive | POST /a | keys_destroy_all |
destructive | PATCH /a | | Permanently erases the history.
destructive | PUT /a | | This endpoint empties the bin
destructive | POST /a | | Seal the vault. This cannot be undone.
destructive | GET /items/{id}/remove | getItemsRemove |
destructive | POST /a | | <p>Deletes a secret.</p>
destructive | GET /a | | Get and delete a message
destructive | DELETE /a | getList | List things.
write | GET /sms/send | |
write | GET /jobs/{id}/run | |
write | GET /logout | |
write | GET /a | triggerBuild |
write | GET /a | | Pushes a view.
write | PUT /counter/increment | |
write | POST /search | search | Search, read-only.
write | POST /drop-off-points | createDropOffPoint | Add a place to drop parcels.
write | POST /trash/{id}/restore | | Restore a deleted file.
idempotent | PUT /order | updateOrder | Update an order.
read | GET /deleted-files | | List deleted files.
read | GET /transfer | getTransfer |
read | GET /order/{id} | |
read | GET /order | orderDetails | Returns the order.
read | GET /markers | getDeleteMarker | Get the delete marker, which cannot be undone.
read | GET /runs | |
read | GET /items/{delete} | |
"""


def operation(line):
    _, route, name, summary = map(str.strip, line.split("|"))
    method, path = route.split()
    fields = {"summary": summary} | ({"operationId": name} if name else {})
    return api({path: {method.lower(): fields}})


@pytest.mark.parametrize("line", CASES.strip().splitlines())
def test_the_effect(importing, line):
    [tool] = importing(operation(line)).tools.values()
    assert tool["effect"] == line.split()[0]


def test_each_guess_is_listed_once(project, importing):
    paths = {"/a/delete": {"post": {}}, "/b": {"get": {}, "delete": {}}}
    got = importing(api(paths))
    assert got.err.count("import-effect") == 1
    assert '"destructive", as the path of POST /a/delete says "delete"' in got.err
    text = project.read("source.json").replace('"/b"', '"/b/send"')
    project.write("source.json", text)
    said = project.run("import", "--update").err
    assert said.count("import-effect") == 1 and "GET /b/send" in said
