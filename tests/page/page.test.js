import assert from "node:assert/strict";
import { test } from "node:test";
import { ONE_MESSAGE, chooseTree, example, facts, open, painted, pixels, saved, script, sites } from "./support.js";

const RED = [220, 38, 38];
const DOT = [37, 99, 235];
const CHOSEN = [147, 51, 234];
const PATH = [245, 158, 11];

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

test("the player steps, scrubs, plays, pauses and zooms", async () => {
  const { page } = await open(script(ONE_MESSAGE));
  const clock = () => page.textContent("#clock");
  for (const [button, time] of [
    ["step", "1s"],
    ["step", "1.8s"],
    ["step", "3s"],
    ["step", "4s"],
    ["step-back", "3s"],
  ]) {
    await page.click(`#${button}`);
    assert.equal(await clock(), time);
  }
  await page.fill("#scrub", "0.5");
  assert.equal(await clock(), "2s");
  await page.click("#zoom-in");
  await page.fill("#scrub", "0");
  assert.equal(await clock(), "1s");

  await page.click("#play");
  await page.waitForFunction(() => document.getElementById("clock").textContent !== "1s");
  await page.click("#play");
  const paused = await clock();
  await painted(page);
  assert.equal(await clock(), paused);
});

test("a message moves along its link, which is red while it is full", async () => {
  const { page } = await open(script(ONE_MESSAGE));
  const look = async (fraction) => {
    await page.fill("#scrub", fraction);
    return { dot: await pixels(page, "#network", DOT), full: await pixels(page, "#network", RED) };
  };
  const [before, leaving, arriving] = [await look("0.1"), await look("0.4"), await look("0.6")];
  assert.deepEqual([before.dot.count, before.full.count, arriving.full.count], [0, 0, 0]);
  assert.ok(leaving.full.count > 0 && leaving.dot.x < arriving.dot.x);
  await page.click("#network", { position: arriving.dot });
  assert.equal((await facts(page)).size, "1MB");
});

test("a click on an arrow shows the message's line, size, route and rate", async () => {
  const { page } = await open(script(ONE_MESSAGE));
  // The critical path is symmetric around the middle of the arrow.
  await page.uncheck("#show-messages");
  const middle = await pixels(page, "#timeline", PATH);
  await page.check("#show-messages");
  await painted(page);
  await page.click("#timeline", { position: middle });
  const shown = await facts(page);
  assert.match(shown["sent by"], /script\.gcs:10\nsend 1 to 1 size 1MB$/);
  assert.deepEqual([shown.size, shown.route, shown.rate], ["1MB", "wire", "1MB/s on average"]);
  assert.ok((await pixels(page, "#timeline", CHOSEN)).count > 0);
  assert.match(await page.textContent("#path-parts"), /2s computing \(50%\), 1s latency \(25%\), 1s transfer/);
});

test("the load chart follows the capacity, and the matrix names its cells", async () => {
  const { page } = await open(script(ONE_MESSAGE));
  const tooltip = async (canvas, across, down) => {
    const { width, height } = await page.locator(canvas).boundingBox();
    await page.hover(canvas, { position: { x: width * across, y: height * down } });
    return page.textContent(".tooltip");
  };
  assert.match(await tooltip("#load", 0.42, 0.5), /a → b: 1MB\/s\nb → a: 0B\/s\ncapacity: 1MB\/s/);
  assert.match(await tooltip("#load", 0.93, 0.5), /a → b: 0B\/s\nb → a: 0B\/s\ncapacity: 250kB\/s/);
  assert.equal(await tooltip("#matrix", 0.7, 0.3), "from rank 0\nto rank 1\n1MB in 1 message");
});

test("trees count their crossings", async () => {
  const { page } = await open(sites(4, 4, `bcast(1, using: "flat")\n bcast(1, using: "hierarchical")`));
  assert.match(await chooseTree(page, "using flat"), /^12 crossings between sites, of 15 messages/);
  const many = await pixels(page, ".tree:first-child canvas", RED);
  assert.match(await chooseTree(page, "using hierarchical"), /^3 crossings between sites, of 15 messages/);
  const few = await pixels(page, ".tree:first-child canvas", RED);
  assert.ok(few.count > 0 && many.count > 2 * few.count);
  assert.match(await chooseTree(page, "all messages"), /^15 crossings between sites, of 30 messages/);
});

test("the trees of a single site speak of no crossings", async () => {
  const { page } = await open(script(`program { bcast(1, using: "flat") }`));
  assert.match(await chooseTree(page, "using flat"), /^3 messages with 24B/);
});

test("a packed broadcast shows its bound, and wider arrows where more bytes go", async () => {
  const triangle = script(`topology {
      for i in 0..3 { host n[i] }
      link n[0] <-> n[1] { bandwidth: 9MB/s }
      link n[0] <-> n[2] { bandwidth: 1MB/s }
      link n[1] <-> n[2] { bandwidth: 9MB/s }
    }
    program { bcast(0, size: 100MB, using: "packed") }`);
  const { page, data } = await open(triangle);
  assert.match(await chooseTree(page, "using packed"), /1\.0\d times its bound of 10s$/);
  const { arrows, bytes } = data.trees.list[1];
  assert.ok(Math.abs(sum(arrows.map((arrow) => arrow[4])) - bytes) < 1 && Math.abs(bytes - 2e8) < 1);
  const curves = `${await saved(page, "tree1", "SVG")}`.matchAll(/<path [^>]*stroke-width="([\d.]+)"/g);
  const widths = [...curves].map((match) => Number(match[1]));
  assert.ok(Math.max(...widths) > 3 * Math.min(...widths), `${widths}`);
});

test("a source line has a tree, which the view can narrow", async () => {
  const { page } = await open(example("broadcast.gcs"));
  // The line serves the binomial broadcast, with 12 crossings, and then the site-aware one, with 3.
  assert.match(await chooseTree(page, "members[me + holders]"), /^15 crossings between sites, of 30 messages/);
  await page.fill("#scrub", "1");
  for (let times = 0; times < 3; times++) await page.click("#zoom-in");
  await page.check("#windowed");
  assert.match(await page.textContent(".count"), /^3 crossings between sites, of 15 messages/);
});

for (const [when, work] of [
  ["later", "compute 1Mflop * (rank + 1)"],
  ["at time 0", ""],
]) {
  test(`a deadlock ${when} is explained and marked`, async () => {
    const { page } = await open(script(`program {\n ${work}\n recv from (rank + 1) % ranks }`));
    assert.match(await page.innerText("#trouble"), /Deadlocked[^]*recv from/);
    assert.equal(await page.textContent("#stuck"), "4 waits never ended.");
    assert.ok((await pixels(page, "#timeline", RED)).count > 0);
  });
}

test("runs that fail, send nothing or never start have pages", async () => {
  const failed = await open(script(`program { sleep 1s\n assert rank < 2, "too high" }`));
  assert.match(await failed.page.innerText("#trouble"), /Failed[^]*too high/);
  const empty = await open(script("program { }"));
  assert.equal(await empty.page.textContent("#headline"), "Finished after 0s, with 4 ranks and 0 messages.");
  assert.ok((await empty.page.isDisabled("#play")) && (await empty.page.isHidden("#trees")));
  const stopped = await open(script("fn deep(n) { 1 + deep(n + 1) }\nconst x = deep(0)\nprogram { print(x) }"));
  assert.match(await stopped.page.textContent("#headline"), /^Reached a limit/);
});

test("text stays text", async () => {
  const markup = "</script><!--<script><img src=x onerror=console.log(1)>";
  const source = `topology {
    site s["${markup}"] { host h["${markup}"] { ranks: 2 } }
  }
  program { print("${markup}")
    if rank == 0 { send "${markup}" to 1 } else { recv from 0\n fail("${markup}") } }`;
  const { page } = await open(script(source, "<img src=x>.gcs"));
  await page.click("#next-message");
  const { from, "sent by": line } = await facts(page);
  for (const text of [from, line, await page.textContent("#prints"), await page.textContent("#diagnostics")]) {
    assert.ok(text.includes(markup), text);
  }
  assert.match(await page.textContent("#title"), /<img src=x>\.gcs$/);
  assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 2]);
  assert.match(await page.getAttribute("meta[http-equiv]", "content"), /^default-src 'none'; script-src 'sha256-/);
});

test("10,000 ranks are aggregated, and every message is counted", async () => {
  const ring = `for _ in 0..10 { send 1 to (rank + 1) % ranks size 100B\n recv from (rank + ranks - 1) % ranks }`;
  const { page, bytes, data } = await open(sites(10, 1000, ring));
  assert.ok(bytes < 20e6, `${bytes} bytes`);
  assert.match(await page.innerText("#aggregation"), /aggregated.*40 ranks.*sample/);
  assert.match(await chooseTree(page, "all messages"), /^100 crossings between sites, of 100,000 messages with 10MB/);
  assert.deepEqual(
    [2, 3].map((column) => sum(data.matrix.map((cell) => cell[column]))),
    [1e5, 1e7],
  );
  assert.equal(sum(data.map.nodes.map((node) => node.ranks)), 1e4);
});

test("thousands of sites are folded", async () => {
  const { page, data } = await open(sites(2500, 2, `bcast(1, using: "hierarchical")`));
  assert.ok(data.map.nodes.length <= 2000);
  assert.match(await chooseTree(page, "bcast"), /^2,499 crossings between sites, of 4,999 messages/);
});

test("a tree with too many arrows is merged, and keeps its counts", async () => {
  const everyPair = `let sends = [async send 1 to peer size 0B for peer in 0..ranks if peer != rank]
    for _ in sends { recv }`;
  const { page } = await open(sites(4, 25, everyPair));
  assert.match(await chooseTree(page, "all messages"), /^7,500 crossings between sites, of 9,900 messages.*merged/);
});

test("unused hosts are one circle, and deployment has its own colour", async () => {
  const { page, data } = await open(
    script("topology { cluster c { hosts: 256, startup: 2s } }\nprogram { compute 1s }"),
    "-n",
    "8",
  );
  const circles = data.map.nodes.filter(({ hosts }) => hosts > 0);
  assert.deepEqual(
    circles.map(({ hosts }) => hosts),
    [...Array(8).fill(1), 248],
  );
  assert.match(await page.textContent("#timeline-legend"), /deployment/);
  assert.ok((await pixels(page, "#timeline", [216, 200, 240])).count > 1000);
});

test("forty sites in a ring are all named", async () => {
  const names = Array.from({ length: 40 }, (_, site) => `s${site}`);
  const table = script(
    `from,to,rtt\n${names.map((name, site) => `${name},${names.at(site - 1)},5`).join("\n")}`,
    "ring.csv",
  );
  const { page } = await open(script("program { compute 1s }"), "--topology", table);
  await page.locator("#network").evaluate((canvas) => {
    canvas.written = [];
    canvas.getContext("2d").fillText = (text) => canvas.written.push(text);
  });
  await page.fill("#scrub", "0.5");
  await painted(page);
  const written = await page.locator("#network").evaluate((canvas) => canvas.written);
  assert.deepEqual(
    names.filter((name) => !written.includes(name)),
    [],
  );
  assert.ok(await page.isHidden("#network-caveat"));
});

test("a shape that is inferred from routes is called so", async () => {
  const platform = script(
    `<platform version="4.1"><zone id="z" routing="Full">
    <host id="a" speed="1Gf"/><host id="b" speed="1Gf"/><link id="l" bandwidth="1MBps"/>
    <route src="a" dst="b"><link_ctn id="l"/></route></zone></platform>`,
    "platform.xml",
  );
  const { page } = await open(script("program { compute 1s }"), "--topology", platform);
  assert.match(await page.textContent("#network-caveat"), /inferred from the routes/);
});

const FAILED = [190, 18, 60];

test("outages, crashes and lost messages are listed and marked", async () => {
  const { page } = await open(
    script(`topology {
      cluster c { hosts: 2, latency: 0.5s }
      at 0.5s { set c[1] { up: false } }
      at 3s { set c[1] { up: true } }
    }
    program { if rank == 0 { send 1 to 1 } else { compute 1s } }`),
  );
  assert.deepEqual(await page.locator("#incidents dd").allTextContents(), [
    "the host c[1] goes down",
    "rank 1 crashes",
    "the host c[1] comes up",
    "rank 1 starts from the top",
  ]);
  assert.equal((await pixels(page, "#network", FAILED)).count, 0);
  await page.locator("#incidents button").first().click();
  assert.equal(await page.textContent("#clock"), "500ms");
  assert.ok((await pixels(page, "#network", FAILED)).count > 0);
  assert.equal(await page.textContent("#in-flight"), "0 messages on the way");
  assert.match(await page.textContent("#timeline-legend"), /down.*lost message/);
  assert.ok((await pixels(page, "#timeline", [75, 85, 99])).count > 1000);
  assert.ok((await pixels(page, "#timeline", FAILED)).count > 0);
  await page.click("#next-message");
  assert.equal((await facts(page)).lost, "at 500ms, as the host `c[1]` was down");
});

test("a message that is moved shows both of its routes", async () => {
  const { page, data } = await open(
    script(`topology {
      host a; host b; router r
      link main: a <-> b { bandwidth: 1MB/s }
      link first: a <-> r { bandwidth: 1MB/s }
      link second: r <-> b { bandwidth: 1MB/s }
      set network { failover: 1s }
      at 1s { set main { up: false } }
    }
    program { if rank == 0 { send to 1 size 2MB } else { recv } }`),
  );
  await page.click("#next-message");
  assert.equal((await facts(page)).moved, "at 2s from main to first, second");
  const [{ way, moves }] = data.sample.messages;
  assert.deepEqual([moves[0][2].length, way.length], [2, 3]);
  assert.match(await page.textContent("#path-parts"), /2s transfer at full rate \(67%\), 1s outages/);
});
