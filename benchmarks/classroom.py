"""Thirty users on one server, over loopback. Each is a websocket that does what a page does, with no browser."""

import asyncio
import json
import random
import re
import time
import uuid
from contextlib import suppress

import numpy as np
import psutil
from jupyter_server.services.kernels.connection.base import deserialize_binary_message, serialize_binary_message
from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import websocket_connect

from benchmarks.browser_timing import quiet, wait_for_warm_kernel
from benchmarks.measuring import Result
from chemwidgets.tools import TOOLS
from tests.browser import harness

USERS = 30
ARRIVAL_SECONDS = 30
SESSION_SECONDS = 30
PAUSE_SECONDS = (2, 4)
PATIENCE_SECONDS = 40


class User:
    async def arrive(self, root, tool):
        self.root, self.specs, self.errors = root, {}, 0
        page = await AsyncHTTPClient(max_clients=USERS).fetch(f"{root}{tool}", request_timeout=PATIENCE_SECONDS)
        self.kernel = re.search(r'"kernelId": "(.{36})"', page.body.decode())[1]
        self.xsrf = re.search(r"_xsrf=([^;]+)", page.headers["Set-Cookie"])[1]
        self.socket = await websocket_connect(
            f"ws{root[4:]}api/kernels/{self.kernel}/channels?session_id={uuid.uuid4()}", max_message_size=2**30
        )
        self.specs = {
            key: state["state"]["specs"] for key, state in (await self.widgets()).items() if "specs" in state["state"]
        }
        return self

    def send(self, kind, content, buffers=(), **metadata):
        header = {"msg_id": uuid.uuid4().hex, "msg_type": kind, "session": "load", "username": "", "version": "5.3"}
        message = {"header": header, "parent_header": {}, "metadata": metadata, "content": content, "channel": "shell"}
        if buffers:
            self.socket.write_message(serialize_binary_message(message | {"buffers": buffers}), binary=True)
        else:
            self.socket.write_message(json.dumps(message))

    def hear(self, content):
        """Called with each message from the kernel."""

    async def receive(self, wanted, patience=PATIENCE_SECONDS):
        while True:
            raw = await asyncio.wait_for(self.socket.read_message(), patience)
            content = (deserialize_binary_message(raw) if isinstance(raw, bytes) else json.loads(raw))["content"]
            self.hear(content)
            data = content.get("data", {})
            specs = data.get("state", {}).get("specs", [])
            self.errors += any(re.search("Something went wrong|more memory than", spec["label"]) for spec in specs)
            if wanted(data):
                return data

    async def widgets(self):
        comm = uuid.uuid4().hex
        self.send("comm_open", {"comm_id": comm, "target_name": "jupyter.widget.control", "data": {}}, version="1.0.0")
        self.send("comm_msg", {"comm_id": comm, "data": {"method": "request_states"}})
        return (await self.receive(lambda data: data.get("method") == "update_states"))["states"]

    async def change_a_control(self, rng):
        """Move a slider of the opening panel, or where it has none toggle a chip. Returns the wait in ms."""
        fields = [(comm, spec) for comm, specs in self.specs.items() for spec in specs if not spec["disabled"]]
        sliders = [field for field in fields if field[1]["kind"] == "Slider"]
        comm, spec = rng.choice(sliders or [field for field in fields if field[1]["kind"] == "Chips"])
        value = (
            spec["value"] + rng.uniform(0, 0.3) * (rng.choice([spec["low"], spec["high"]]) - spec["value"])
            if sliders
            else rng.choice(spec["options"])
        )
        start = time.perf_counter()
        self.send(
            "comm_msg", {"comm_id": comm, "data": {"method": "custom", "content": {"key": spec["key"], "value": value}}}
        )
        await self.receive(lambda data: data.get("content") == {"type": "done"})
        return 1000 * (time.perf_counter() - start)

    async def leave(self):
        self.socket.close()
        headers = {"Cookie": f"_xsrf={self.xsrf}", "X-XSRFToken": self.xsrf}
        await AsyncHTTPClient().fetch(
            f"{self.root}voila/api/shutdown/{self.kernel}",
            method="POST",
            body="",
            headers=headers,
            request_timeout=PATIENCE_SECONDS,
        )


def megabytes(processes):
    """Proportional set size: a page that processes share counts once."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


async def attend(server, tools, number, end):
    rng = random.Random(number)
    await asyncio.sleep(number * ARRIVAL_SECONDS / USERS)
    user, waits = await User().arrive(server.url, tools[number % len(tools)]), []
    while time.monotonic() < end:
        await asyncio.sleep(rng.uniform(*PAUSE_SECONDS))
        waits.append(await user.change_a_control(rng))
    return user, waits


async def lesson(server, tools):
    end = time.monotonic() + ARRIVAL_SECONDS + SESSION_SECONDS
    visits = await asyncio.gather(*(attend(server, tools, number, end) for number in range(USERS)))
    users, waits = zip(*visits, strict=True)
    memory = megabytes([server.process, *server.process.children(recursive=True)])
    await asyncio.gather(*(user.leave() for user in users))
    return np.concatenate(waits), memory, sum(user.errors for user in users)


async def long_drag(server, tool):
    user, rng = await User().arrive(server.url, tool), random.Random(0)
    for _ in range(100):  # marks are made the first time that they are needed
        await user.change_a_control(rng)
    await asyncio.sleep(5)
    kernels = server.kernels()
    before = megabytes(kernels), len(await user.widgets())
    for _ in range(1000):
        await user.change_a_control(rng)
    after = megabytes(kernels), len(await user.widgets())
    await user.leave()
    return np.subtract(after, before)


def run():
    names = [tool.name for tool in TOOLS]
    with quiet(harness.serving()) as server:
        wait_for_warm_kernel()
        for words, tools in (("all in the DoE workbench", ["doe"]), ("six in each tool", names)):
            waits, memory, errors = asyncio.run(lesson(server, tools))
            yield Result(
                f"30 users, {words}: 95th percentile of {len(waits)} responses", np.quantile(waits, 0.95), at_most=500
            )
            yield Result("The same: memory of the server and every kernel", memory, unit="MB", at_most=6000)
            yield Result("The same: errors", errors, unit="", at_most=0)
            wait_for_warm_kernel()
            yield Result("The same: kernels once they have left", len(server.kernels()), unit="", at_most=len(names))
        growth, widgets = asyncio.run(long_drag(server, "tga"))
        yield Result("1,000 slider moves in the TGA explorer: growth", growth, unit="MB", at_most=20)
        yield Result("The same: new widgets", widgets, unit="", at_most=0)
