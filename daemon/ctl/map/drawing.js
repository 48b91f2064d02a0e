// Draws a scene as SVG.

const LOAD_COLOURS = ["#b4d3e6", "#86b6dc", "#5a94cf", "#3f6cbb", "#40449d", "#3b1a72"];
const UNMEASURED_COLOUR = "#d4d4d8";
const LANE_WIDTH = 9, BADGE_HEIGHT = 15, MOST_CELL_PITCH = 12, MOST_COUNTS_SHOWN = 80, MANY_BUNDLES = 120;

function colourOf(load) {
  if (load === null) return UNMEASURED_COLOUR;
  return LOAD_COLOURS[Math.min(LOAD_COLOURS.length - 1, Math.floor(load * LOAD_COLOURS.length))];
}

const tooltip = (...lines) => svg("title", {}, lines.join("\n"));
const centredRect = (width, height) => svg("rect", {x: -width / 2, y: -height / 2, width, height, rx: 3});
const movedTo = (x, y) => `translate(${x} ${y})`;

// A square for each member, in one path for each colour: there may be tens of thousands.
function drawCells(box, top) {
  const width = box.width - 6, height = box.height / 2 - top - 3, count = box.members.length;
  let pitch = MOST_CELL_PITCH;
  while (Math.floor(width / pitch) * Math.floor(height / pitch) < count) pitch *= 0.95;
  const columns = Math.min(count, Math.floor(width / pitch)), side = pitch * 0.8;
  const cells = box.members.map((node, at) => ({
    kind: view.found.has(node) ? "found" : node.condition,
    colour: colourOf(peakLoad(cablesOf(node))),
    path: `M${(at % columns - columns / 2 + 0.1) * pitch} ${top + Math.floor(at / columns) * pitch}` +
      `h${side}v${side}h${-side}z`,
  }));
  return groupBy(cells, cell => cell.kind + cell.colour).map(alike =>
    svg("path", {class: `cells ${alike[0].kind}`, fill: alike[0].colour, d: alike.map(cell => cell.path).join("")}));
}

function drawGroupFace(box) {
  const top = -box.height / 2, range = nameRange(box.members), counts = countTexts(box.members);
  const lines = [svg("text", {y: top + 11}, counts.find(count => fits(count, box.width + 6)))];
  if (fits(range, box.width)) lines.push(svg("text", {y: top + 25, class: "range"}, range));
  return [tooltip(titleOf(box.group), counts[0], range), ...lines, ...drawCells(box, top + 7 + 14 * lines.length)];
}

function drawNodeFace({node, isUpright, width, height}) {
  const name = shortened(node.short_name, isUpright ? height : width);
  return [tooltip(node.name, nodeText(node)), svg("text", isUpright ? {transform: "rotate(-90)"} : {}, name)];
}

function drawBox(box) {
  const kind = box.node ? `node ${box.node.condition}` : classes("group", box.members.some(isProblem) && "faulty");
  const isFound = box.members.some(node => view.found.has(node));
  const attributes = {
    class: classes("box", kind, isFound && "found", box.members.includes(view.node) && "chosen"),
    transform: movedTo(box.x, box.y),
    onclick: () => box.node ? chooseNode(box.node) : toggle(box.group),
  };
  return svg("g", attributes, centredRect(box.width, box.height), box.node ? drawNodeFace(box) : drawGroupFace(box));
}

const isWithin = (inner, outer) => 2 * Math.abs(inner.x - outer.x) + inner.width <= outer.width + 12;

// A bundle goes straight to a box above or below it, and otherwise leaves on the side of its far end.
function anchorX(box, far, scene) {
  if (isWithin(far, box)) return far.x;
  return isWithin(box, far) ? box.x : box.x + (far.x - box.x) / scene.width * box.width / 2;
}

// The four points of a Bézier curve.
function curveOf({lower, upper, lane, lanes}, scene) {
  const shift = lane * Math.min(LANE_WIDTH, Math.min(lower.width, upper.width) / 2 / Math.max(1, lanes - 1));
  const x1 = anchorX(lower, upper, scene) + shift, x2 = anchorX(upper, lower, scene) + shift;
  const y1 = lower.y - lower.height / 2;
  if (lower.row !== upper.row) {
    const y2 = upper.y + upper.height / 2;
    return [[x1, y1], [(2 * x1 + x2) / 3, (2 * y1 + y2) / 3], [(x1 + 2 * x2) / 3, (y1 + 2 * y2) / 3], [x2, y2]];
  }
  const y2 = upper.y - upper.height / 2, loop = lower === upper ? lower.width / 4 : 0;
  const rise = 16 + lane * LANE_WIDTH + 1.2 * scene.arcHeight * (Math.abs(x2 - x1) / scene.width) ** 0.7;
  return [[x1 - loop, y1], [x1 - loop, y1 - rise], [x2 + loop, y2 - rise], [x2 + loop, y2]];
}

function pointOn(curve, t) {
  const weights = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t ** 3];
  return [0, 1].map(axis => sum([0, 1, 2, 3], at => weights[at] * curve[at][axis]));
}

const isChosen = bundle =>
  bundle.cables.some(cable => view.node ? cable.nodes.includes(view.node) : view.cables.has(cable));

function drawBundle(bundle, scene) {
  const [start, ...rest] = curveOf(bundle, scene), isWell = bundle.condition === "well";
  const hasChoice = view.node !== null || view.cables.size > 0;
  const fading = hasChoice ? !isChosen(bundle) && "dimmed" : scene.bundles.length > MANY_BUNDLES && "thinned";
  const width = Math.min(8, 1.2 + 0.55 * Math.log2(bundle.cables.length));
  return svg("path", {
    class: classes("bundle", bundle.condition, isWell && fading),
    d: `M${start}C${rest.join(" ")}`,
    stroke: colourOf(meanLoad(bundle.cables)),
    "stroke-width": !isWell ? 2.5 : isChosen(bundle) ? Math.max(width, 3) : width,
    onclick: () => chooseCables(bundle.cables),
  }, tooltip(cablesText(bundle.cables)));
}

function badgeText(bundle) {
  if (bundle.condition === "stranded") return null;
  if (bundle.condition !== "well") return `${bundle.cables.length} ${bundle.condition}`;
  return bundle.cables.length > 1 && bundle.cables[0].isTrunk ? String(bundle.cables.length) : null;
}

// The worst get the best places, and a badge that finds no free place on its bundle is left out.
function drawBadges(scene) {
  const overlap = (one, other) =>
    Math.abs(one.x - other.x) < (one.width + other.width) / 2 && Math.abs(one.y - other.y) <= BADGE_HEIGHT;
  const areFew = scene.bundles.filter(bundle => bundle.cables[0].isTrunk).length <= MOST_COUNTS_SHOWN;
  const badges = [];
  const byWeight = (one, other) => severity(other) - severity(one) || other.cables.length - one.cables.length;
  for (const bundle of [...scene.bundles].sort(byWeight)) {
    const text = badgeText(bundle);
    if (!text || (bundle.condition === "well" && !areFew)) continue;
    const width = textWidth(text) + 8, curve = curveOf(bundle, scene);
    const badge = [0.5, 0.3, 0.7, 0.15, 0.85].map(t => pointOn(curve, t))
      .map(([x, y]) => ({x: clamp(x, width / 2, scene.width - width / 2), y, width, text, bundle}))
      .find(place => !badges.some(other => overlap(place, other)));
    if (badge) badges.push(badge);
  }
  return badges.map(drawBadge);
}

function drawBadge({x, y, width, text, bundle}) {
  const onclick = () => chooseCables(bundle.cables);
  return svg("g", {class: `badge ${bundle.condition}`, transform: movedTo(x, y), onclick},
    tooltip(cablesText(bundle.cables)), centredRect(width, BADGE_HEIGHT), svg("text", {}, text));
}

function drawCaption({group, left, width, depth, isAbove}, scene) {
  const offset = (depth - 0.5) * CAPTION_PITCH + 2, sign = group.isOpen ? "−" : "+";
  const text = [`${sign} ${titleOf(group)}`, titleOf(group), String(group.number || sign)]
    .find(choice => fits(choice, width)) ?? sign;
  return svg("g", {
    class: classes("caption", group.isOpen && "open"),
    transform: movedTo(left + width / 2, isAbove ? offset : scene.height - offset),
    onclick: () => toggle(group),
  }, tooltip(`${group.isOpen ? "Close" : "Open"} ${titleOf(group)}`), centredRect(width - 2, CAPTION_PITCH - 3),
    svg("text", {}, text));
}

function drawFrame({group, left, width, isAbove}, scene) {
  if (!group.isOpen || isAbove) return null;
  const inside = scene.boxes.filter(box => withAncestors(box.group).includes(group));
  const height = most(inside, box => scene.height - box.y + box.height / 2) + 5;
  return svg("rect", {class: "frame", x: left + 1, y: scene.height - height, width: width - 2, height, rx: 4});
}

function drawRowName([box]) {
  return svg("text", {class: "row-name", transform: `${movedTo(14, box.y)} rotate(-90)`}, rowName(box.row));
}

function drawScene(scene) {
  fill($("#map"), {width: scene.width, height: scene.height}, []);
  const worstLast = [...scene.bundles].sort((one, other) => severity(one) - severity(other));
  replaceContent("#map",
    scene.captions.map(caption => drawFrame(caption, scene)),
    groupBy(scene.boxes, box => box.row).map(drawRowName),
    worstLast.map(bundle => drawBundle(bundle, scene)),
    scene.boxes.map(drawBox),
    scene.captions.map(caption => drawCaption(caption, scene)),
    drawBadges(scene));
}
