// Pages for everyone and on paper: saved files, print, dark mode, touch and the keyboard.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ONE_MESSAGE, example, facts, open, openOn, painted, pixels, saved, script, view } from "./support.js";

const DARK = { colorScheme: "dark" };
const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true };
const [COMPUTING, DARK_COMPUTING] = [
  [76, 175, 130],
  [52, 148, 106],
];

const chartsOf = (page) => page.locator("canvas:visible").evaluateAll((all) => all.map(({ id }) => id));

test("every chart saves as SVG, PNG and CSV, on white also in dark mode", async () => {
  const { page } = await openOn(DARK, "run", example("broadcast.gcs"));
  const charts = await chartsOf(page);
  assert.deepEqual(charts, ["network", "phase-bands", "timeline", "tree1", "tree2", "load", "matrix"]);
  for (const chart of charts) {
    const svg = `${await saved(page, chart, "SVG")}`;
    const keys = await page.locator(`#${chart}-legend .key`).allTextContents();
    const [title] = (await page.getAttribute(`#${chart}`, "aria-label")).split(":");
    assert.ok(keys.length > 0);
    for (const text of [title, ...keys]) assert.match(svg, new RegExp(`<text [^>]*>${text.replace(/\W/g, "\\$&")}`));
    assert.match(svg, /<svg xmlns="http:\/\/www.w3.org\/2000\/svg".*<\/title><rect x="0" y="0" [^>]*fill="#ffffff"/);
    assert.doesNotMatch(svg, /<image|light-dark|NaN|undefined/);
    assert.ok(`${await saved(page, chart, "CSV")}`.split("\n").length > 2);
  }
  const corner = await page.evaluate(
    async (bytes) => {
      const context = new OffscreenCanvas(1, 1).getContext("2d");
      context.drawImage(await createImageBitmap(new Blob([Uint8Array.from(bytes)])), 0, 0);
      return [...context.getImageData(0, 0, 1, 1).data];
    },
    [...(await saved(page, "load", "PNG"))],
  );
  assert.deepEqual(corner, [255, 255, 255, 255]);
});

test("users' text stays text in saved files", async () => {
  const { page } = await open(script(`program { phase("=1+2,<b>&\u0001"); sleep 2s }`));
  assert.equal(`${await saved(page, "phase-bands", "CSV")}`, `phase,start,end\n"'=1+2,<b>&\u0001",0,2\n`);
  assert.match(`${await saved(page, "phase-bands", "SVG")}`, />=1\+2,&lt;b&gt;&amp; <\/text>/);
});

test("dark mode follows the system and the switch, and print is light, with legends and proportions", async () => {
  const { page } = await openOn(DARK, "run", script(ONE_MESSAGE));
  const card = () => page.locator("#network-card").evaluate((it) => getComputedStyle(it).backgroundColor);
  assert.ok((await pixels(page, "#timeline", DARK_COMPUTING)).count > 1000);
  assert.equal(await card(), "rgb(22, 29, 43)");
  await page.click("#theme");
  assert.ok((await pixels(page, "#timeline", COMPUTING)).count > 1000);
  await page.click("#theme");

  const charts = await chartsOf(page);
  await page.emulateMedia({ media: "print" });
  await painted(page);
  assert.equal(await card(), "rgb(255, 255, 255)");
  assert.deepEqual([await chartsOf(page), await page.locator(".printed svg:visible").count()], [[], charts.length]);
  const stretches = await page
    .locator(".printed svg")
    .evaluateAll((all) => all.map((it) => it.getScreenCTM().a / it.getScreenCTM().d));
  assert.ok(stretches.every((stretch) => Math.abs(stretch - 1) < 1e-3));
  const swatch = await page
    .locator("#timeline-legend .swatch:visible")
    .first()
    .evaluate((it) => {
      const { backgroundColor, printColorAdjust } = getComputedStyle(it);
      return [backgroundColor, printColorAdjust];
    });
  assert.deepEqual(swatch, [`rgb(${COMPUTING.join(", ")})`, "exact"]);
});

test("a tap shows a tooltip, and a pinch or a button zooms", async () => {
  const { page } = await openOn(PHONE, "run", script(ONE_MESSAGE));
  await page.tap("#load");
  assert.match(await page.innerText(".tooltip:visible"), /capacity: 1MB\/s/);

  await page.locator("#timeline").scrollIntoViewIfNeeded();
  const { x, y, width, height } = await page.locator("#timeline").boundingBox();
  const session = await page.context().newCDPSession(page);
  const touch = (type, ...offsets) => {
    const touchPoints = offsets.map((offset, id) => ({ id, x: x + width / 2 + offset, y: y + height / 2 }));
    return session.send("Input.dispatchTouchEvent", { type, touchPoints });
  };
  await touch("touchStart", -30, 30);
  await touch("touchMove", -60, 60);
  await touch("touchEnd");
  await painted(page);
  const [start, end] = (await view(page)).map(parseFloat);
  assert.ok(Math.abs(end - start - 2) < 0.02, `${start} to ${end}`);

  await page.tap("#matrix-tools >> text=+");
  await page.waitForURL(/matrix-zoom=2,0.25,0.25/);
});

for (const words of [
  ["run", example("across_sites.gcs"), "-p", "hosts=2"],
  ["sweep", example("training.gcs"), "-p", "how=data,local", "--deadline", "5min"],
]) {
  test(`nothing of a ${words[0]} is cut off at 390 px`, async () => {
    const { page } = await openOn(PHONE, ...words);
    const cutOff = await page
      .locator("body *:not(option, optgroup)")
      .evaluateAll((all) =>
        all
          .filter(
            (it) => it.getBoundingClientRect().right > 390 || (it.matches("pre") && it.scrollWidth > it.clientWidth),
          )
          .map((it) => it.id || it.tagName),
      );
    assert.deepEqual(cutOff, []);
  });
}

test("Tab reaches every chart, whose arrows, Enter and plus then work", async () => {
  const { page } = await open(script(ONE_MESSAGE));
  const [charts, reached] = [await chartsOf(page), []];
  for (let presses = 0; presses < 100 && reached.length < charts.length; presses++) {
    await page.keyboard.press("Tab");
    if ((await page.locator("canvas:focus").count()) === 0) continue;
    reached.push(await page.getAttribute("canvas:focus", "id"));
    await page.keyboard.press("ArrowRight");
    assert.ok(await page.isVisible(".tooltip"), reached.at(-1));
  }
  assert.deepEqual(reached, charts);
  await page.focus("#network");
  for (const key of ["Home", "Enter"]) await page.keyboard.press(key);
  assert.equal((await facts(page)).name, "wire");
  await page.press("#timeline", "+");
  assert.deepEqual(await view(page), ["0s", "2s"]);
});

test("Space and the arrows work after a click on a button or a chart", async () => {
  const { page } = await open(script(ONE_MESSAGE));
  await page.click("#step");
  await page.keyboard.press("ArrowRight");
  assert.equal(await page.textContent("#clock"), "1.8s");
  await page.click("#network", { position: { x: 5, y: 5 } });
  await page.keyboard.press("ArrowLeft");
  assert.equal(await page.textContent("#clock"), "1s");
  await page.selectOption("#speed", "0.25");
  await page.click("#zoom-all");
  await page.keyboard.press(" ");
  assert.equal(await page.textContent("#play"), "Pause");
});
