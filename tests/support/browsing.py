"""Helpers for tests of the memory page."""

PHONE = {"width": 360, "height": 740}


async def press(within, name, role="button"):
    await within.get_by_role(role, name=name).first.click()


async def text_of(client, path):
    async with client.get(path) as response:
        return await response.text()


async def status_of(client, method, path, **options):
    async with client.request(method, path, **options) as response:
        return response.status
