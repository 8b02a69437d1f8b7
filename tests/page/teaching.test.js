// The first minute with a page: playing, the findings, the selection and the address.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ONE_MESSAGE, chooseTree, example, facts, open, openFrom, painted, pixels, reopen } from "./support.js";
import { saved, script, sites, textsOf, view } from "./support.js";

const CHOSEN = [147, 51, 234];

// In the last round of the binomial broadcast, each of eight hosts sends to the other site.
const twoBroadcasts = () =>
  sites(2, 8, `sleep 1h\n bcast(1, size: 1MB, using: "binomial")\n sleep 1h\n bcast(1, size: 1MB, using: "flat")`);

function isOnScreen(page, selector) {
  return page.locator(selector).evaluate((it) => {
    const { top, bottom } = it.getBoundingClientRect();
    return top >= document.querySelector(".pinned").getBoundingClientRect().bottom && bottom <= innerHeight;
  });
}

test("Play skips an hour of sleep, and a click on a collective plays it with the map in view", async () => {
  const { page } = await open(twoBroadcasts());
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(60_000);
  await page.dispatchEvent("#play", "click");
  await page.clock.runFor(500);
  assert.match(await page.textContent("#in-flight"), /^[1-9]/);
  await page.clock.resume();

  await page.locator(".tree").first().getByText("Play it").click();
  assert.ok(await isOnScreen(page, "#network"));
  await page.click("#collectives-chips >> text=using flat");
  assert.equal(await page.textContent("#play"), "Pause");
  assert.match((await view(page))[0], /^720\d/);
});

test("Step takes messages link by link, and those that share a place are counted", async () => {
  const { page } = await open(sites(2, 8, "if rank < 8 { send to rank + 8 size 1MB } else { recv }"));
  const counts = [];
  for (let link = 0; link < 4; link++) {
    await page.click("#step");
    counts.push((await textsOf(page, "network")).filter((text) => /^×\d+$/.test(text)));
  }
  // Only the two uplinks are common to all messages.
  assert.deepEqual(counts, [[], ["×8"], ["×8"], []]);
  assert.equal(await page.textContent("#in-flight"), "8 messages on the way, 8 between sites");
});

const TWO_LINKS = `topology {
  host a; host b; host c
  link busy: a <-> b { bandwidth: 1MB/s, latency: 0s }
  link far: a <-> c { bandwidth: 1MB/s, latency: 7s }
}
program {
  if rank == 0 {
    async send to 1 size 4MB
    send to 2 size 1MB
  } else { recv }
}`;

test("each finding selects its subject in every view", async () => {
  const { page } = await open(script(TWO_LINKS));
  assert.match(
    await page.innerText("#findings"),
    /busy\s+Over the whole run: 50% full[^]*rank 2 took 8s[^]*88% latency/,
  );
  for (const [finding, link, heading] of [
    ["1MB from rank 0", "far", "Message"],
    ["busy", "busy", "Link"],
    ["The steps", "far", "Critical path"],
  ]) {
    await page.click(`#findings a:has-text("${finding}")`);
    assert.ok((await isOnScreen(page, "#network")) && (await isOnScreen(page, "#message")));
    assert.equal(await page.textContent("#details-title"), heading);
    assert.ok((await page.textContent("#link option:checked")).startsWith(link));
    for (const chart of ["#timeline", "#matrix"]) assert.ok((await pixels(page, chart, CHOSEN)).count > 0, chart);
    assert.match(`${await saved(page, "network", "SVG")}`, /<polyline [^>]*stroke="#9333ea"/);
  }
  assert.match(`${await saved(page, "tree1", "SVG")}`, /<path [^>]*stroke="#9333ea"/);
  assert.ok((await textsOf(page, "network")).includes("50%"));
});

test("empty messages are counted", async () => {
  const { page } = await open(
    sites(2, 3, "if rank < 3 { send to 3 size 0B } else if rank == 3 { for _ in 0..3 { recv } }"),
  );
  assert.match(await page.textContent("#link option:checked"), /: 3 messages$/);
  assert.match(`${await saved(page, "load", "CSV")}`, /\n0,(3,0|0,3)\n/);
});

test("a deadlock draws who waits for whom", async () => {
  const { page } = await open(script("program { if rank < 3 { recv from [1, 0, 3][rank] } }"));
  const rows = `${await saved(page, "waits", "CSV")}`.split("\n").map((row) => row.split(",").slice(0, 3).join());
  assert.deepEqual(rows.slice(1, 4), ["0,a message,1", "1,a message,0", "2,a message,3"]);
  const arrows = [...`${await saved(page, "waits", "SVG")}`.matchAll(/<path [^>]*stroke="(#\w+)"/g)];
  assert.deepEqual(
    arrows.map((match) => match[1]),
    ["#dc2626", "#dc2626", "#2563eb"],
  );
  assert.ok((await textsOf(page, "waits")).includes("has ended"));
});

test("a replayed schedule has its command, and its deadlock", async () => {
  const ranks = [0, 1].map((rank) => `rank ${rank} {\nl1: recv 8b from ${1 - rank} tag 0\n}\n`);
  script(`num_ranks 2\n${ranks.join("")}`, "stuck.goal");
  const { page } = await openFrom("replay", "stuck.goal", "--model", "loggp");
  assert.equal(await page.textContent("#command"), "gcs replay stuck.goal --model loggp");
  assert.ok(await page.isHidden("#map-shows"));
  assert.match(`${await saved(page, "waits", "CSV")}`, /\n0,a message,1,stuck.goal:3\n1,a message,0,stuck.goal:6\n$/);
});

test("the address brings a view back, unless it is stale or garbled", async () => {
  const { page } = await open(script(ONE_MESSAGE));
  const look = async () => [
    await page.textContent("#clock"),
    (await facts(page)).size,
    await page.inputValue("#measure"),
  ];
  await page.click("#next-message");
  await page.click("#zoom-in");
  await page.selectOption("#measure", "messages");
  const { hash } = new URL(page.url());
  await reopen(page, hash);
  assert.deepEqual(
    [await look(), await view(page)],
    [
      ["1.8s", "1MB", "messages"],
      ["900ms", "2.9s"],
    ],
  );
  for (const wrong of [hash.replace("of=", "of=0"), `${hash}&link=7`, "#time=2&view=3,1", "#time=<img src=x>&%"]) {
    await reopen(page, wrong);
    assert.deepEqual(await look(), ["0s", undefined, "bytes"], wrong);
  }
});

test("LogGP's lack of links is explained", async () => {
  const { page } = await open(example("broadcast.gcs"), "--model", "loggp");
  await page.click("#next-message");
  assert.match((await facts(page)).route, /LogGP/);
  assert.match(await page.innerText("#loads"), /LogGP model times messages without links/);
  assert.ok(await page.isHidden("#load"));
});

test("a tree outside the view can be zoomed to", async () => {
  const { page } = await open(twoBroadcasts());
  await page.click("#zoom-in");
  await page.check("#windowed");
  assert.match(await chooseTree(page, "using flat"), /^None of its messages/);
  await page.locator(".tree").first().getByText("Zoom to its time").click();
  assert.match(await page.textContent(".count"), /^8 crossings between sites, of 15 messages/);
});

test("a collective is listed with its file, and a host with all its ranks", async () => {
  script("fn share() {\n bcast(1) }", "helper.gcs");
  const main = script(`import "helper.gcs"\ntopology { cluster c { hosts: 2, ranks: 4 } }\nprogram { share() }`);
  const { page } = await open(main);
  assert.match(await page.textContent(".tree option:has-text('bcast using')"), /, helper\.gcs:2, /);
  assert.equal(await page.textContent("#title"), main);
  assert.deepEqual(
    (await textsOf(page, "network")).filter((text) => /^\d-\d$/.test(text)),
    ["0-3", "4-7"],
  );
});

test("under the packet model, alike messages have the same bottleneck", async () => {
  // Three ranks send to rank 0 at once, again and again, so its link is the one that is full.
  const incast = `topology { cluster c { hosts: 4 } }
    program { for _ in 0..40 {
      if rank > 0 { send to 0 size 30kB } else { for _ in 1..4 { recv } }
      sleep 1s
      barrier using "ideal" } }`;
  const { data } = await open(script(incast), "--model", "packet");
  const { messages } = data.sample;
  assert.equal(messages.length, 120);
  assert.ok(messages.every(({ bottleneck, route }) => bottleneck === route.at(-1)));
});

test("a message's times add up", async () => {
  const { page } = await open(
    script(ONE_MESSAGE.replace("latency: 1s", "latency: 30us").replace("size 1MB", "size 10kB")),
  );
  await page.click("#next-message");
  await painted(page);
  const { started, arrived } = await facts(page);
  assert.deepEqual([started, arrived], ["1s", "1.01003s, after 10.03ms"]);
});

test("messages that are lost as they start load no link", async () => {
  const { page } = await open(
    script(`topology {
      host a; host b
      link wire: a <-> b { bandwidth: 1MB/s, latency: 1ms }
      at 1.5s { set wire { up: false } }
    }
    program { if rank == 0 { for _ in 0..5 { async send to 1 size 0B; sleep 1s } } }`),
  );
  assert.match(await page.innerText("#findings"), /wire\s+Over the whole run: 2 messages/);
});

test("short bursts do not look like a full link, and alike messages are told apart", async () => {
  const { page } = await open(
    sites(2, 1, "for _ in 0..1000 { if rank == 0 { send to 1 size 1kB; sleep 1s } else { recv } }"),
  );
  const { count, y } = await pixels(page, "#load", [37, 99, 235]);
  assert.ok(count === 0 || y > 280, "the curve lies at the bottom");
  assert.match(await page.textContent("#load-note"), /averaged/);
  assert.equal(new Set(await page.locator("#findings p:has-text('took')").allTextContents()).size, 3);
  await page.click("#findings a:has-text('1kB')");
  await painted(page);
  assert.doesNotMatch(await page.textContent("#load-note"), /averaged/);
});

test("the map stays in its place when the selection comes and goes", async () => {
  const { page } = await open(script(ONE_MESSAGE));
  const top = async () => (await page.locator("#network").boundingBox()).y;
  for (const scroll of [0, 150]) {
    await page.evaluate((y) => scrollTo(0, y), scroll);
    const before = await top();
    for (const button of ["#next-message", "#unselect"]) {
      // `page.click` would scroll by itself.
      const { x, y } = await page.locator(button).boundingBox();
      await page.mouse.click(x + 9, y + 9);
      assert.equal(await page.isVisible("#selection"), button === "#next-message");
      await painted(page);
      assert.ok(Math.abs((await top()) - before) <= 1, `${button} at ${scroll}`);
    }
  }
});

test("the whole run's load names only the links that matter, and a saved timeline says what it leaves out", async () => {
  const { page } = await open(example("across_sites.gcs"), "-p", "dealt=true");
  await page.click("#findings a:has-text('wide')");
  const figures = (await textsOf(page, "network")).filter((text) => /^[\d.]+%$/.test(text));
  assert.deepEqual(figures, ["83%", "81%", "76%", "76%", "14%", "9%"]);
  assert.ok((await textsOf(page, "timeline")).includes("One arrow in 6 is drawn"));
});
