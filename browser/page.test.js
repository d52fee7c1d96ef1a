// The HTML report, in Chromium.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { launch, NASTY, nastyProject, Project, visit } from "./kit.js";

const shop = new Project({
  "mutandis.toml": "operators = ['arithmetic', 'relational']",
  "shop/__init__.py": "",
  "shop/cart.py": "def total(a, b):\n    return a + b\n\n\ndef free(cost):\n    return cost >= 50\n",
  "shop/tax/rates.py": `${"# A long file.\n".repeat(2500)}def vat(net):\n    return net * 2\n`,
  "test_cart.py": "from shop.cart import *\n\n\ndef test_free():\n    assert free(60)\n",
});
let browser;

before(async () => {
  shop.run("run");
  shop.write(
    "test_total.py",
    "from shop.cart import *\n\n\ndef test_total():\n    assert total(2, 3) == 5\n",
  );
  shop.run("run");
  browser = await launch();
});
after(() => browser.close());

const inShop = (hash, use, options) => visit(browser, shop.address("report.html") + hash, use, options);
const texts = (page, selector) => page.locator(selector).allInnerTexts();

test("a reader clicks from the overview to a miss, and copies its command", () =>
  inShop("", async (page) => {
    assert.match(await page.innerText("#headline"), /33\.3%\s*✗ Fail.*Up 33\.3 points/s);
    assert.equal(await page.locator("#trend circle").count(), 2);
    await page.locator(".treemap").getByText("cart.py").click();
    await page.locator("mark.missed").click();
    assert.deepEqual(await texts(page, ".line .k"), ["def", "return", "def", "return"]);
    assert.deepEqual(await texts(page, ".diff code"), ["return cost >= 50", "return cost > 50"]);
    assert.match(await page.innerText("#detail"), /✗ missed.*Reached by 1 test\s*test_cart.py::test_free/is);

    const { id } = JSON.parse(shop.output("report.json")).mutants.find((own) => own.verdict === "missed");
    await page.waitForURL(`**/*#${id}`);
    await page.getByRole("button", { name: "Copy mutandis verify" }).click();
    await page.keyboard.press("/");
    await page.keyboard.press("Control+v");
    assert.equal(await page.inputValue("#search"), `mutandis verify ${id}`);
  }));

test("the list is grouped by function, and filtered by verdict, operator and text", () =>
  inShop("", async (page) => {
    await page.locator("#to-list").click();
    const shows = async (...functions) => {
      await page.getByRole("status").getByText(`in ${functions.length} function`).waitFor();
      assert.deepEqual(await texts(page, ".group code"), functions);
    };
    await shows("free", "vat");
    await page.getByLabel("✓ caught").check();
    await shows("total", "free", "vat");
    await page.getByLabel("Operator").selectOption("arithmetic");
    await shows("total", "vat");
    await page.getByLabel("Search").fill("NET rates");
    await shows("vat");
    await page.waitForURL(/text=NET/);
    await page.reload();
    await shows("vat");
    await page.getByLabel("∅ uncovered").uncheck();
    await shows();
  }));

test("the keyboard steps through the misses, into a long file, and switches the theme", () =>
  inShop(
    "",
    async (page) => {
      for (const key of "mjjs") await page.keyboard.press(key);
      const mark = await page.locator("mark.chosen").boundingBox();
      assert.ok(mark.y > 0 && mark.y < 860);
      assert.equal(await page.innerText(".line.uncovered .gutter"), "∅\n2502");

      const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      assert.equal(await background(), "rgb(14, 17, 22)");
      await page.keyboard.press("t");
      assert.equal(await background(), "rgb(245, 246, 248)");
    },
    { colorScheme: "dark" },
  ));

test("a mutant's link shows the evidence that explain has gathered", () => {
  const { id } = JSON.parse(shop.output("report.json")).mutants.find((own) => own.verdict === "missed");
  shop.run("explain", id);
  return inShop(`#${id.slice(0, 8)}`, async (page) => {
    assert.match(await page.innerText("#detail"), /Evidence.*same value.*cost = 60.*def test_.*free\(50\)/is);
  });
});

test("source, paths, test names and reasons stay text, and marks follow non-ASCII text", () => {
  const { project, file } = nastyProject();
  project.run("run", "--operators=arithmetic");
  return visit(browser, project.address("report.html"), async (page) => {
    await page.locator("table").getByText(file).click();
    await page.locator("mark.missed").first().click();
    assert.deepEqual(await texts(page, ".line mark"), ["+", "-", "/"]);
    assert.ok((await page.innerText(".source")).includes(NASTY));
    assert.ok((await page.innerText("#detail .names")).includes(NASTY.slice(0, -1)));
    await page.locator("mark.ignored").click();
    assert.equal(await page.innerText(".note"), NASTY);
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("a run with no mutant has a page too", () => {
  shop.run("run", "--shard=1/4000000000", "--output=mutandis-out/empty");
  return visit(browser, shop.address("empty/report.html"), async (page) => {
    assert.match(await page.innerText("main"), /n\/a\s*Shard.*There are no mutants here/s);
  });
});
