"""SimGrid's predictions for the C programs, on the calibrated network."""

import itertools
import json
import re
import statistics
from collections.abc import Iterator
from pathlib import Path

from cases import EAGER_LIMIT, RANKS, RECORDED, Case, Times, build, run


def write_platform(gcs: Path, topology: Path, folder: Path) -> None:
    """The same links and routes as gcs has. A route climbs, crosses at most one trunk, and descends."""
    sites = re.findall(r"site (\S+) \{(.*?)\n  \}", topology.read_text(), re.DOTALL)
    hosts = [f"{site}.node[{name}]" for site, body in sites for name in re.findall(r'host node\["(.*?)"\]', body)]
    links, routes = {}, []
    for a, b in itertools.permutations(range(RANKS), 2):
        route = json.loads(run(gcs, "topology", topology, "--json", "--route", hosts[a], hosts[b]))["route"]["links"]
        hops = ""
        for index, link in enumerate(route):
            links[link["name"]] = f'bandwidth="{link["bandwidth"]}Bps" latency="{link["latency"]}s"'
            climbs = 2 * index + 1 < len(route) + (a < b)
            hops += f'<link_ctn id="{link["name"]}" direction="{"UP" if climbs else "DOWN"}"/>'
        routes.append(f'<route src="h{a}" dst="h{b}" symmetrical="NO">{hops}</route>')
    lines = [
        '<?xml version="1.0"?>',
        '<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">',
        '<platform version="4.1"><zone id="all" routing="Full">',
        *(f'<host id="h{host}" speed="1Gf"/>' for host in range(RANKS)),
        *(f'<link id="{name}" {figures} sharing_policy="SPLITDUPLEX"/>' for name, figures in links.items()),
        *routes,
        "</zone></platform>",
    ]
    (folder / "platform.xml").write_text("\n".join(lines))
    (folder / "hosts").write_text("".join(f"h{host}\n" for host in range(RANKS)))


def median_of(name: str, units: dict[str, float], topology: Path) -> float:
    amounts = re.findall(rf"{name}: ([\d.]+)(\w+)", topology.read_text())
    return statistics.median(float(number) * units[unit] for number, unit in amounts)


def settings(topology: Path) -> Iterator[list[str]]:
    """Its default corrections were fitted to another network, so it also runs without them."""
    buffer = max(EAGER_LIMIT, int(median_of("buffer", {"B": 1, "kB": 1e3, "MB": 1e6}, topology)))
    models = [[], ["smpi/bw-factor:0:1", "smpi/lat-factor:0:1"], ["network/model:CM02"]]
    acknowledgements = [[], ["network/crosstraffic:0"]]
    eager = [[], [f"smpi/async-small-thresh:{EAGER_LIMIT}"]]
    buffering = [[], [f"smpi/send-is-detached-thresh:{buffer}"]]
    for choice in itertools.product(models, acknowledgements, eager, buffering):
        yield [setting for part in choice for setting in part]


def predictions(gcs: Path, topology: Path, folder: Path, cases: list[Case], lead: float) -> dict[str, Times]:
    """By settings."""
    # Its corrections stretch latencies, and a longer pause changes none of its times.
    build("smpicc", folder, 10 * lead)
    write_platform(gcs, topology, folder)
    units = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
    overhead = median_of("overhead", units, topology) + median_of("sending", units, topology)
    common = ["smpi/host-speed:1Gf", *(f"smpi/{name}:0:{overhead}:0" for name in ["os", "ois", "or"])]
    written = [case for case in cases if case.program != RECORDED]
    results = {}
    for chosen in settings(topology):
        smpirun = ["smpirun", "-np", RANKS, "-platform", folder / "platform.xml", "-hostfile", folder / "hosts"]
        smpirun += [f"--cfg={setting}" for setting in common + chosen]
        words = itertools.chain.from_iterable(written)
        lines = run(*smpirun, "--cfg=smpi/simulate-computation:no", folder / "programs", 1, *words).split()
        times = dict(zip(written, map(float, lines), strict=True))
        for case in set(cases) - set(written):
            times[case] = float(run(*smpirun, *case.command(folder, 2)).split()[-1])
        results[" ".join(chosen) or "defaults"] = times
    return results
