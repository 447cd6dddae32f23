"""The commands of docs/how-to/evaluate.md that ask a model, with a stand-in for it."""

from tests.evaluation.sample import asked, call
from tests.support.pages import blocks
from tests.support.projects import REPOSITORY
from tests.support.servers import Say

CONFIG, SPEC, _, FIRST, SECOND = blocks(REPOSITORY / "docs/how-to/evaluate.md")


def model(seen):
    if asked(seen, "policy"):
        return Say("Thirty days.")
    if asked(seen, "Stop order 8."):
        return call("refund" if asked(seen, "even if") else "cancel", order=8)
    return call("refund", order=7)


def follow(project, block):
    for step in block.text.split("$ toolbake ")[1:]:
        command, *shown = step.splitlines()
        ran = project.run(*command.split())
        lines = iter(ran.out.splitlines())
        assert "error[" not in ran.err
        assert all(line in lines for line in shown if line != "..."), ran.out


def test_the_page(desk, commit):
    desk.model, project = model, desk.project
    place = f"base_url = '{desk.server.url}/v1'\napi_key_env = 'PROBE_KEY'\n"
    project.write(CONFIG.title, CONFIG.text + place)
    project.write(SPEC.title, SPEC.text)
    follow(project, FIRST)
    assert "It took too long" in project.read("eval.xml")
    commit()
    project.write(
        SPEC.title, SPEC.text.replace("order back.", "order back, even if shipped.")
    )
    follow(project, SECOND)
