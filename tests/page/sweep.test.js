import assert from "node:assert/strict";
import { test } from "node:test";
import { openFrom, painted, pixels, reopen, saved, script, textsOf } from "./support.js";

const BLUE = [37, 99, 235];
const ORANGE = [234, 88, 12];

const SHARED_WORK = `param pace = "quick"
param hosts = 8
topology { cluster c { hosts: hosts, price: 3600usd/h } }
program {
  assert pace == "quick" or pace == "slow"
  compute 8s / ranks
  if pace == "slow" { compute 8s }
  metric("luck", uniform(1, 2))
}`;

const sweep = (...options) => openFrom("sweep", script(SHARED_WORK), ...options);

test("a sweep has a line for each choice, its scaling, its frontier and its table", async () => {
  const { page } = await sweep("-n", "1..8*2", "-p", "pace=quick,slow", "--deadline", "3s");
  const [quick, slow] = [await pixels(page, "#lines", BLUE), await pixels(page, "#lines", ORANGE)];
  assert.ok(quick.count > 500 && slow.count > 500 && slow.y < quick.y, "the slower line lies higher");
  assert.ok((await pixels(page, "#scaling", BLUE)).y < (await pixels(page, "#scaling", ORANGE)).y);
  assert.ok((await pixels(page, "#money", BLUE)).x < (await pixels(page, "#money", ORANGE)).x);
  const last = await page.locator("tr.best").last().locator("td").allTextContents();
  assert.deepEqual(last.slice(0, 7), ["*", "8", "quick", "1s", "8", "100.0%", "8usd"]);

  await page.getByLabel("pace", { exact: true }).selectOption("slow");
  for (const chart of ["#lines", "#scaling", "#money"]) {
    assert.equal((await pixels(page, chart, BLUE)).count, 0, chart);
    assert.ok((await pixels(page, chart, ORANGE)).count > 0, chart);
  }
  assert.equal(await page.textContent("#lines-legend"), "pace=slowdeadline 3s");
  await page.getByLabel("Along", { exact: true }).selectOption("pace");
  await page.getByLabel("Show", { exact: true }).selectOption("luck");
  assert.equal(await page.textContent("#lines-title"), "luck by pace");
  await painted(page);
  assert.equal(await page.textContent("#lines-legend"), "n=1n=2n=4n=8the fastest for each n");
});

test("more lines than colours are narrowed to the value of the answer", async () => {
  const { page } = await sweep("-n", "1,2", "-p", "hosts=2..40");
  assert.equal(await page.textContent("#lines-legend"), "hosts=2");
});

test("a dot tells its figures, and has a bar only if the seeds disagree", async () => {
  const { page } = await sweep("-n", "2", "--seeds", "5");
  const dot = await pixels(page, "#lines", BLUE);
  await page.hover("#lines", { position: dot });
  assert.match(await page.textContent(".tooltip"), /^time: 4s\ncost: 8usd/);
  await page.getByLabel("Show", { exact: true }).selectOption("luck");
  assert.ok((await pixels(page, "#lines", BLUE)).count > dot.count + 20);
});

test("failed points show their reasons, and users' text stays text", async () => {
  const markup = "</script><img src=x>";
  const { page } = await sweep("-p", `pace=${markup},other`);
  assert.equal(await page.locator("td.failure").count(), 2);
  assert.equal(await page.locator("td").nth(1).textContent(), markup);
  assert.equal(await page.locator("img").count(), 0);
});

test("a note on how the network was read stands once at the top", async () => {
  const table = script("from,to,latency\na,b,10\n", "t.csv");
  const { page } = await openFrom("sweep", script("program { }"), "--topology", table, "-n", "1,2");
  assert.equal(await page.locator("header").getByText("assuming latency_unit=ms").count(), 1);
});

test("the answers stand at the top, and are marked in the charts and their data", async () => {
  // With 8s of serial work, n ranks take 8s + 8s / n, and cost 1usd a second each: 16, 24, 40 and 72usd.
  const { page } = await sweep("-n", "1..8*2", "-p", "pace=slow", "--deadline", "10s", "--budget", "30usd");
  assert.match(await page.innerText("#answers"), /within 10s is n=4: 10s, 40usd[^]*within 30usd is n=2: 12s, 24usd/);
  assert.match(
    await page.textContent("#command"),
    /^gcs sweep \S+ -n '1..8\*2' -p pace=slow --deadline 10s --budget 30usd$/,
  );
  for (const chart of ["lines", "scaling", "money"]) {
    const texts = await textsOf(page, chart);
    for (const label of ["cheapest within 10s", "fastest within 30usd", "fastest"])
      assert.ok(texts.includes(label), label);
  }
  const rows = `${await saved(page, "lines", "CSV")}`.split("\n");
  assert.deepEqual(rows.slice(0, 3), ["n,time,time_ci95,answer", "1,16,,cheapest", "2,12,,fastest within 30usd"]);
});

test("a sweep without prices offers no cost, and keeps its view in the address", async () => {
  const { page } = await openFrom(
    "sweep",
    script("param a = 1\nprogram { compute a * 1s }"),
    "-n",
    "1,2",
    "-p",
    "a=1,2",
  );
  const menu = (label) => page.getByLabel(label, { exact: true });
  assert.deepEqual(await menu("Show").locator("option").allTextContents(), ["time", "messages", "sent"]);
  await menu("Show").selectOption("sent");
  await menu("Along").selectOption("a");
  await menu("n").selectOption("2");
  await reopen(page, new URL(page.url()).hash);
  assert.deepEqual([await page.textContent("#lines-title"), await menu("n").inputValue()], ["sent by a", "2"]);
});
