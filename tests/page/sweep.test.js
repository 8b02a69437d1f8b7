import assert from "node:assert/strict";
import { test } from "node:test";
import { openFrom, pixels, script } from "./support.js";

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
  assert.equal((await pixels(page, "#lines", ORANGE)).count, 0);
  assert.equal(await page.textContent("#lines-legend"), "pace=slow");
  await page.getByLabel("Along", { exact: true }).selectOption("pace");
  await page.getByLabel("Show", { exact: true }).selectOption("luck");
  assert.equal(await page.textContent("#lines-title"), "luck by pace");
  assert.equal(await page.textContent("#lines-legend"), "n=1n=2n=4n=8");
});

test("more lines than colours are narrowed to one value", async () => {
  const { page } = await sweep("-n", "1,2", "-p", "hosts=2..40");
  assert.equal(await page.textContent("#lines-legend"), "hosts=40");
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
