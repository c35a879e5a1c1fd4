"""The pages in a real browser."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import gates
from gates.compare import compare_recipes
from gates.explain import explain_model

pytestmark = pytest.mark.full

MARKUP = ('<img src=x onerror="document.title=1">', "\"'></svg><script>{{7*7}}")


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens what `save` writes, and checks that it asks for no other file and logs no error."""
    page = browser.new_page(viewport={"width": 1200, "height": 800})
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))

    def opened(drawn, name="page.html"):
        drawn.save(tmp_path / name)
        page.goto((tmp_path / name).as_uri())
        assert (requests, errors) == ([page.url], [])
        return page

    yield opened
    page.close()


def card(page, heading):
    return page.locator("section", has=page.get_by_role("heading", name=heading))


def test_a_failure_shows_everything(show):
    page = show(explain_model(gates.train("xor", preset="keras-relu")))
    assert page.locator("h1").inner_text() == "Not exact: wrong on 1 of 4 rows"
    assert page.locator(".cause h2").first.inner_text() == "Likely cause: dead ReLU units"
    first_row = card(page, "answers").locator("tbody tr").first.inner_text().split()
    assert first_row == ["1", "0", "1", "0", "0.474", "-0.026", "53%", "✗"]
    assert card(page, "hidden unit").locator("tbody tr").nth(2).inner_text().split()[-1] == "1.52"
    assert card(page, "Could one unit").locator(".total").count() == 2
    assert card(page, "decision surface").locator("path[stroke-dasharray]").count() == 2
    sizes = [figure.bounding_box() for figure in page.get_by_role("img").all()]
    assert [size["width"] > 300 and size["height"] > 200 for size in sizes] == [True] * 3


@pytest.mark.parametrize(
    ("table", "preset"),
    [("0010", "perceptron"), ("0100", "perceptron"), ("xor", "tensorflow-adam")],
)
def test_the_surface_has_the_colour_of_the_networks_bit(show, table, preset):
    model = gates.train(table, preset=preset)
    figure = card(show(explain_model(model)), "decision surface").locator("svg")
    # The topmost band under each point, found from where the marks of rows 00 and 11 are drawn.
    points = np.random.default_rng(0).uniform(-0.4, 1.4, (60, 2))
    fills = figure.evaluate(
        """(svg, points) => {
            const marks = [...svg.querySelectorAll('circle[r="13"]')];
            const at = (axis, share) => marks[0][axis].baseVal.value * (1 - share)
                + marks[3][axis].baseVal.value * share;
            const bands = [...svg.querySelectorAll('path:not([fill=none])')];
            return points.map(([a, b]) => bands
                .findLast(band => band.isPointInFill(new DOMPoint(at('cx', a), at('cy', b))))
                .getAttribute('fill'));
        }""",
        points.tolist(),
    )
    is_orange = [fill[1:3] > fill[5:7] for fill in fills]
    values = gates.backends.get_backend().forward(model.network, points)[:, 0]
    assert is_orange == (values > 0.5).tolist()


def test_names_stay_text(show):
    table = replace(gates.read_table("xor"), inputs=MARKUP, outputs=("<b id=y>",))
    page = show(explain_model(gates.train(table, preset="perceptron")))
    assert page.locator("img, script, #y").count() == 0
    assert page.title().startswith("A network for <b id=y>, from <img src=x")
    assert page.locator("th[title]").nth(1).get_attribute("title") == MARKUP[1]
    assert "<b id=y>" in page.locator("svg text").all_text_contents()


@pytest.mark.parametrize("width", [390, 1200])
@pytest.mark.parametrize("table", ["half-adder", "adder:4"])
def test_the_page_fits_its_window(show, table, width):
    page = show(explain_model(gates.train(table)))
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.parametrize("name", ["page.html", "plot.svg"])
def test_a_comparison_draws_each_recipe(show, name):
    recipes = dict.fromkeys([*MARKUP, "\x00"], gates.Recipe(steps=50))
    page = show(compare_recipes("xor", recipes, seeds=3), name)
    assert page.locator("img, script, parsererror").count() == 0
    assert page.locator("svg text").all_text_contents()[-3:] == [*MARKUP, "\\x00"]
    assert page.locator("path[opacity]").count() == 9
