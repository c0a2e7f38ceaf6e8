"""Finds text that is clipped or overprinted in an SVG file, as Chromium lays it out."""

from playwright.sync_api import sync_playwright

from cpa.report.export.chrome import find_chrome

# Boxes are quadrilaterals, since text may be turned. A font's box is higher than its letters, so it is trimmed.
FAULTS = """(svg, withMarks) => {
    const corners = (element, trim) => {
        const box = element.getBBox(), matrix = element.getScreenCTM();
        const [left, right] = [box.x, box.x + box.width], [top, bottom] = [box.y + trim, box.y + box.height - trim];
        const points = [[left, top], [right, top], [right, bottom], [left, bottom]];
        return points.map(([x, y]) => new DOMPoint(x, y).matrixTransform(matrix));
    };
    const isPartedBy = (a, b) => a.some((p, n) => {
        const q = a[(n + 1) % 4], length = Math.hypot(q.x - p.x, q.y - p.y) || 1;
        const along = point => ((p.y - q.y) * point.x + (q.x - p.x) * point.y) / length;
        return Math.max(...a.map(along)) < Math.min(...b.map(along)) + 0.3;
    });
    const overlap = (a, b) => !isPartedBy(a, b) && !isPartedBy(b, a);
    const isWithin = (box, frame) => box.every(p => p.x > frame.left - 0.6 && p.x < frame.right + 0.6
        && p.y > frame.top - 0.6 && p.y < frame.bottom + 0.6);
    const isShown = element => element.checkVisibility({opacityProperty: true, visibilityProperty: true});
    const texts = [...svg.querySelectorAll("text")].filter(text => text.textContent.trim() && isShown(text));
    const boxes = texts.map(text => corners(text, 1));
    const marks = withMarks ? [...svg.querySelectorAll(".scatterlayer .point, .errorbar path")] : [];
    const faults = texts.length ? [] : ["there is no text"];
    texts.forEach((text, n) => {
        const frames = [svg, text.closest(".legend")?.querySelector(".bg")];
        if (!frames.filter(Boolean).every(frame => isWithin(boxes[n], frame.getBoundingClientRect())))
            faults.push(`${text.textContent} is clipped`);
        for (const other of texts.slice(0, n).filter((_, place) => overlap(boxes[n], boxes[place])))
            faults.push(`${text.textContent} overprints ${other.textContent}`);
        if (marks.some(mark => isShown(mark) && overlap(boxes[n], corners(mark, 0))))
            faults.push(`${text.textContent} overprints a mark`);
    });
    return faults;
}"""


def faults_in(svgs):
    """By name, for those that have any. A plan's names stand on its boxes, so there marks do not count."""
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=find_chrome()) as browser:
        page = browser.new_page()
        found = {}
        for name, svg in svgs.items():
            page.set_content(svg.decode())
            found[name] = page.locator("svg").first.evaluate(FAULTS, not name.startswith("plan"))
    return {name: faults for name, faults in found.items() if faults}
