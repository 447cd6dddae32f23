"""Handlers and a Toolbox for the stored project v1/shop."""

from tools import ABSENT, Image, Toolbox, ToolError, admin, shop


class Shop(shop.Handlers):
    def count(self, args: shop.CountArgs) -> shop.Stock:
        if args.sku == "NONE":
            raise ToolError("No such item.", suggestion="Try AB.", retry=False)
        return shop.Stock(count=7)

    async def edit(self, args: shop.EditArgs) -> shop.EditResult:
        return [args.content_type, "kept" if args.note is ABSENT else "set"]


def wipe(args: admin.WipeArgs) -> Image:
    return Image(b"picture", media_type="image/png")


bound = (*shop.bind(Shop()), admin.TOOLS["wipe"].bind(wipe))
toolbox = Toolbox(*bound)
