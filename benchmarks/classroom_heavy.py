"""The class of thirty, while five of them, one in each app, open their largest file and run their longest job.

`python -m benchmarks.classroom_heavy USERS HEAVY PERCENT` tries it with fewer people, and files of part of the size.
"""

import asyncio
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.browser_timing import first_paint_ms, quiet, wait_for_warm_kernel
from benchmarks.classroom import USERS, User, attend, megabytes
from benchmarks.heavy_uploads import heavy_upload
from benchmarks.measuring import HEADER, Result
from chemwidgets.tools import TOOLS
from tests.browser import harness

LESSON_SECONDS = 80
NEWCOMER_SECONDS = (35, 50, 65)
CHUNK_BYTES = 2**20
# After the upload: each control's label, and its value.
JOBS = {
    "doe": [("Panel", "Autotune")],
    "adsorption": [("Panel", "Race"), ("Run the race", None), ("Points for each", 300)],
    "nudging": [("These predate the nudge", None), ("Panel", "Learners")],
    "tga": [("Panel", "Trees"), ("Training materials", 3000), ("Test materials", 300), ("Train and compare", None)],
    "molecules": [("Panel", "Curves")],
}


class HeavyUser(User):
    has_begun_job = False

    def hear(self, content):
        if "specs" in (state := content.get("data", {}).get("state", {})):
            self.specs[content["comm_id"]] = state["specs"]

    def fields(self):
        return [(comm, spec) for comm, specs in self.specs.items() for spec in specs]

    @property
    def is_busy(self):
        return any(spec["kind"] == "ProgressBar" for _, spec in self.fields())

    async def use(self, label, buffers=(), **message):
        def shown():
            return [field for field in self.fields() if field[1]["label"] == label]

        try:
            if not shown():  # it may wait for a result
                await self.receive(lambda _: shown(), LESSON_SECONDS)
        except TimeoutError:
            raise LookupError(f"No control {label!r} appeared.") from None
        comm, spec = shown()[0]
        content = {"comm_id": comm, "data": {"method": "custom", "content": {"key": spec["key"], **message}}}
        self.send("comm_msg", content, buffers)
        await self.receive(lambda data: data.get("content") == {"type": "done"}, LESSON_SECONDS)

    async def open_panel(self, title):
        for stages in [spec for _, spec in self.fields() if spec["label"] == "Stage" and spec.get("tips")]:
            contents = zip(stages["options"], stages["tips"], strict=True)
            await self.use("Stage", value=next(name for name, tabs in contents if title in tabs.split("\n")))
        if any(spec["label"] == "Panel" for _, spec in self.fields()):
            await self.use("Panel", value=title)

    async def work(self, tool, file):
        for offset in range(0, len(file), CHUNK_BYTES):
            await self.use("Open data", [file[offset : offset + CHUNK_BYTES]], offset=offset)
        await self.use("Open data", value=[{"name": "large.csv", "size": len(file)}])
        await self.receive(lambda data: "Drop another file" in str(data.get("state", {}).get("value")), LESSON_SECONDS)
        for label, value in JOBS[tool]:
            await (self.open_panel(value) if label == "Panel" else self.use(label, value=value))
        self.has_begun_job = self.is_busy
        await self.receive(lambda _: not self.is_busy, None)


async def lesson(server, n_light, files):
    """The light users' waits, the most memory, the errors, and how many heavy jobs began and ended."""
    names, end, memory = [tool.name for tool in TOOLS], time.monotonic() + LESSON_SECONDS, 0
    heavy = {tool: await HeavyUser().arrive(server.url, tool) for tool in files}
    jobs = [asyncio.create_task(user.work(tool, files[tool])) for tool, user in heavy.items()]
    light = asyncio.gather(*(attend(server, names, number, end) for number in range(n_light)))
    while not light.done():
        family = [server.process, *server.process.children(recursive=True)]
        memory = max(memory, await asyncio.to_thread(megabytes, family))
        await asyncio.sleep(2)
    users, waits = zip(*light.result(), strict=True)
    finished = [job.result() for job in jobs if job.done()]  # a job that could not be started raises here
    errors = sum(user.errors for user in [*users, *heavy.values()])
    return np.concatenate(waits), memory, errors, sum(user.has_begun_job for user in heavy.values()), len(finished)


def run(users=USERS, heavy=5, percent=100):
    files = {tool: heavy_upload(tool, percent) for tool in list(JOBS)[:heavy]}
    with quiet(harness.serving()) as server, ThreadPoolExecutor() as pool, harness.open_browser() as browser:
        wait_for_warm_kernel()
        start, paints = time.monotonic(), []
        running = pool.submit(asyncio.run, lesson(server, users - heavy, files))
        for seconds in NEWCOMER_SECONDS:
            time.sleep(max(start + seconds - time.monotonic(), 0))
            paints.append(first_paint_ms(browser, f"{server.url}doe"))
        waits, memory, errors, begun, ended = running.result()
    who = f"{users} users, {heavy} with their heaviest job ({begun} begun, {ended} ended)"
    yield Result(f"{who}: 95th percentile of the others' {len(waits)} responses", np.quantile(waits, 0.95), at_most=500)
    yield Result(f"The same: slowest first paint of {len(paints)} newcomers", max(paints) / 1e3, unit="s", at_most=10)
    yield Result("The same: most memory of the server and every kernel", memory, unit="MB", at_most=6000)
    yield Result("The same: heavy jobs that never began", heavy - begun, unit="", at_most=0)
    yield Result("The same: errors", errors, unit="", at_most=0)


if __name__ == "__main__":
    print(HEADER, *run(*map(int, sys.argv[1:])), sep="\n")
