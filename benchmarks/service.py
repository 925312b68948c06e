"""`kkota serve` under 32 clients on loopback, which share its cores."""

import argparse
import asyncio
import json
import re
import subprocess
import time
from itertools import cycle

import numpy as np
import psutil
from common import cpu, kkota_command

import agents
import envs

CLIENTS = 32


def requests() -> list[bytes]:
    """Real choices of both games, half as Views and half as deals."""
    bodies = []
    for game in envs.GAMES:
        agent, batch = agents.load("rule"), envs.make_batch(game, 40, seed=0, redeal=False)
        while decisions := batch.pending():
            for deal in decisions.deals.tolist():
                bodies.append(batch.view(deal).to_dict() if deal % 2 else batch.record(deal))
            batch.step(agent.choose(decisions))
    return [
        json.dumps(bodies[i]).encode() for i in np.random.default_rng(0).permutation(len(bodies))
    ]


async def load(port: int, seconds: float, server: psutil.Process) -> None:
    bodies, times, errors, memory = cycle(requests()), [], [], []
    end = time.monotonic() + seconds

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while (started := time.monotonic()) < end:
            body = next(bodies)
            head = f"POST /move HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nContent-Length: {len(body)}"
            writer.write(head.encode() + b"\r\n\r\n" + body)
            reply = (await reader.readuntil(b"\r\n\r\n")).decode()
            await reader.readexactly(int(reply.partition("content-length: ")[2].split()[0]))
            times.append(time.monotonic() - started)
            errors.append(reply.split()[1] != "200")
        writer.close()

    async def watch() -> None:
        for _ in range(6):
            await asyncio.sleep(seconds / 6)
            memory.append(server.memory_info().rss >> 20)

    await asyncio.gather(watch(), *(client() for _ in range(CLIENTS)))
    slowest = 1000 * np.percentile(times, 99)
    print(f"{len(times) / seconds:.0f} moves a second, 99% within {slowest:.0f} ms,")
    print(f"{sum(errors)} errors, MB by sixths: {memory}; {cpu()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    limit = parser.parse_args().seconds
    with subprocess.Popen(
        kkota_command("serve", "--port", 0), stdout=subprocess.PIPE, text=True
    ) as served:
        try:
            number = int(re.findall(r":(\d+)/", served.stdout.readline())[0])
            asyncio.run(load(number, limit, psutil.Process(served.pid)))
        finally:
            served.terminate()
