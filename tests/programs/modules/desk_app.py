"""Handlers and a Toolbox for the stored project v2/help_desk."""

from generated import Attachment, Progress, Toolbox, desk


def list_tickets(args):
    Progress.report(1, total=2, message="half")
    return [{"id": args.tenant, "secret": 1}]


def check_refund(args):
    if args.order == 0:
        raise ValueError("There is no order 0.")


tools = Toolbox(
    desk.TOOLS["list_tickets"].bind(list_tickets),
    desk.TOOLS["refund"].bind(lambda args: 10 // (args.order - 1), check=check_refund),
    desk.TOOLS["record"].bind(
        lambda args: Attachment(data=b"RIFF", media_type="audio/wav", uri=None)
    ),
    policy={"record": {"repair": False, "check_returns": "warn"}},
)
