import assert from "node:assert/strict";
import { test } from "node:test";
import { open, painted, pixels, script, view } from "./support.js";

const FIRST_COLOUR = [147, 197, 253];

// The first phase lasts from 0s to 1s and from 4s to 5s, and the second fills the rest of 8s.
const TWO_TURNS = `program {
  for _ in 0..2 {
    timed("<b>read", fn() { sleep 1s })
    timed("solve", fn() { compute rank * 1s })
  }
}`;

test("phases have a table and a strip, and a click on either zooms", async () => {
  const { page } = await open(script(TWO_TURNS), "-n", "4");
  const cells = (row) => page.locator("#phase-table tr").nth(row).locator("td").allTextContents();
  assert.equal((await cells(1))[0], "<b>read");
  assert.deepEqual((await cells(2)).slice(0, 6), ["solve", "6s", "4", "3s", "6s", "100.0%"]);
  assert.ok((await pixels(page, "#phase-bands", FIRST_COLOUR)).count > 0);

  const { width, height } = await page.locator("#phase-bands").boundingBox();
  await page.click("#phase-bands", { position: { x: 0.85 * width, y: height - 10 } });
  assert.deepEqual(await view(page), ["5s", "8s"]);
  assert.equal((await pixels(page, "#phase-bands", FIRST_COLOUR)).count, 0);

  await page.click("#phase-table button:has-text('solve')");
  await painted(page);
  assert.deepEqual(await view(page), ["1s", "8s"]);
});

test("a run without phases shows none", async () => {
  const { page } = await open(script("program { sleep 1s }"));
  assert.deepEqual([await page.isVisible("#phases"), await page.isVisible("#phase-strip")], [false, false]);
});

test("many phases and spans are bounded", async () => {
  const source = `program { for i in 0..40_000 { phase("p{i % 250}"); sleep 1ms } }`;
  const { page, data } = await open(script(source), "-n", "1");
  assert.equal(data.phases.list.flatMap(({ spans }) => spans).length, 20_000);
  assert.match(await page.textContent("#phases-note"), /longest 200 of 250 phases. The strip leaves out/);
});
