// Runs gcs, and opens the pages that it writes in headless Chromium.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after, afterEach, before } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const GCS = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug/gcs");
const folder = mkdtempSync(join(tmpdir(), "gcs-page-"));
const complaints = [];
let browser;

before(async () => {
  const places = process.env.PATH.split(delimiter);
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    places.map((it) => join(it, name)),
  );
  const executablePath = candidates.find(existsSync);
  assert.ok(executablePath, "these tests need Chromium on the PATH");
  browser = await chromium.launch({ executablePath });
});

// No page may throw, break its own policy or ask for anything but itself.
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(complaints.splice(0), []);
});

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

// 1MB needs 1s to leave, and 1s more to arrive. It starts after 1s of computing, and 1s follows.
export const ONE_MESSAGE = `topology {
  host a
  host b
  link wire: a <-> b { bandwidth: 1MB/s, latency: 1s }
  at 3.5s { set wire { load: 0.75 } }
}
program {
  if rank == 0 {
    compute 1Gflop
    send 1 to 1 size 1MB
  } else {
    recv from 0
    compute 1Gflop
  }
}`;

export function example(name) {
  return join(ROOT, "programs", name);
}

export function script(source, name = "script.gcs") {
  writeFileSync(join(folder, name), source);
  return join(folder, name);
}

export function open(file, ...options) {
  return openFrom("run", file, ...options);
}

export function openFrom(...words) {
  return openOn({}, ...words);
}

/** `device` has Playwright's options for a browser context. */
export async function openOn(device, command, file, ...options) {
  const html = join(folder, "run.html");
  rmSync(html, { force: true });
  const { stderr, error } = spawnSync(GCS, [command, file, "--html", html, ...options], {
    encoding: "utf8",
    cwd: folder,
  });
  assert.ok(existsSync(html), `gcs wrote no page: ${error ?? stderr}`);
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...device });
  const url = pathToFileURL(html).href;
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("request", (request) => request.url().split("#")[0] === url || complaints.push(request.url()));
  await page.goto(url);
  await painted(page);
  return { page, bytes: statSync(html).size, data: JSON.parse(await page.textContent("#data")) };
}

/** Loads the page anew, with that fragment. */
export async function reopen(page, fragment) {
  const url = page.url().split("#")[0];
  await page.goto("about:blank");
  await page.goto(url + fragment);
  await painted(page);
}

/** The file that a chart's button saves, as a buffer. */
export async function saved(page, chart, format) {
  // Chromium drops the downloads beyond ten in a second.
  await page.waitForTimeout(110);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.click(`#${chart}-tools >> text=${format}`),
  ]);
  assert.ok(download.suggestedFilename().endsWith(`.${format.toLowerCase()}`));
  return readFileSync(await download.path());
}

/** The texts in a chart, by way of its SVG. */
export async function textsOf(page, chart) {
  return [...`${await saved(page, chart, "SVG")}`.matchAll(/<text [^>]*fill="#[^>]*>([^<]*)</g)].map(
    (match) => match[1],
  );
}

/** The times at which the timeline's view starts and ends. It pauses, and leaves the time at the end. */
export async function view(page) {
  const times = [];
  for (const end of ["0", "1"]) {
    await page.fill("#scrub", end);
    times.push(await page.textContent("#clock"));
  }
  return times;
}

export function painted(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

/** The terms and values of the chosen message. */
export async function facts(page) {
  const [terms, values] = await Promise.all(
    ["dt", "dd"].map((tag) => page.locator(`#message ${tag}`).allTextContents()),
  );
  return Object.fromEntries(terms.map((term, index) => [term, values[index]]));
}

/** The pixels of a canvas that are solid enough and about that colour: how many, and their centre. */
export async function pixels(page, selector, colour) {
  await painted(page);
  return page.locator(selector).evaluate((canvas, colour) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data, width } = copy.getImageData(0, 0, canvas.width, canvas.height);
    let [count, x, y] = [0, 0, 0];
    for (let at = 0; at < data.length / 4; at++) {
      if (data[4 * at + 3] < 150 || colour.some((value, channel) => Math.abs(data[4 * at + channel] - value) > 6))
        continue;
      [count, x, y] = [count + 1, x + (at % width), y + Math.floor(at / width)];
    }
    return { count, x: x / count, y: y / count };
  }, colour);
}

/** Chooses the first tree whose title holds `text`, and gives what the page says of it. */
export async function chooseTree(page, text) {
  const panel = page.locator(".tree").first();
  const value = await panel.locator("option", { hasText: text }).first().getAttribute("value");
  await panel.locator("select").selectOption(value);
  return panel.locator(".count").textContent();
}

export function sites(count, hosts, program) {
  return script(`topology {
    router core
    for s in 0..${count} {
      cluster lab[s] { hosts: ${hosts} }
      link uplink[s]: lab[s] <-> core { bandwidth: 100Mbps, latency: 5ms }
    }
  }
  program { ${program} }`);
}
