// Turns the groups, as they are open now, into boxes and the bundles of cables between them.

const LEFT_MARGIN = 30, RIGHT_MARGIN = 12, CAPTION_PITCH = 22;
const LEAST_NODE_WIDTH = 15, LEAST_GROUP_WIDTH = 20;
const FLAT_HEIGHT = 28, GROUP_HEIGHT = 76, UPRIGHT_HEIGHT = 124, LEAST_ROW_PITCH = 160, MOST_ROW_PITCH = 340;
const MOST_BUNDLES_AT_FIRST = 130, MOST_GROUP_BOXES_AT_FIRST = 64;

const {fontSize, fontFamily} = getComputedStyle($("#map"));
const ruler = Object.assign(html("canvas", {}).getContext("2d"), {font: `${fontSize} ${fontFamily}`});
const textWidth = text => ruler.measureText(text).width;
const fits = (text, width) => textWidth(text) + 4 <= width;
const viewWidth = () => $("main").clientWidth - LEFT_MARGIN - RIGHT_MARGIN;

function widthNeeded(group) {
  if (!group.isOpen) return group.isLeaf ? LEAST_NODE_WIDTH : LEAST_GROUP_WIDTH;
  const longestRow = most(groupBy(group.own, node => node.row), row => row.length);
  return Math.max(sum(group.children, widthNeeded), longestRow * LEAST_NODE_WIDTH, LEAST_GROUP_WIDTH);
}

function makeBox(group, members, left, room) {
  const node = members.length === 1 ? members[0] : null;
  const gap = clamp(room * 0.12, 3, 12);
  const isUpright = node !== null && room < UPRIGHT_HEIGHT && !fits(node.short_name, room - gap);
  const box = {group, members, node, isUpright, row: members[0].row, x: left + room / 2};
  if (!node) return {...box, width: room - gap, height: GROUP_HEIGHT};
  if (!isUpright) return {...box, width: room - gap, height: FLAT_HEIGHT};
  const height = fits(node.short_name, GROUP_HEIGHT) ? GROUP_HEIGHT : UPRIGHT_HEIGHT;
  return {...box, width: Math.min(room - gap, FLAT_HEIGHT), height};
}

function placeGroup(scene, group, left, width, depth) {
  if (depth > 0 && canOpen(group) && (group.isOpen || !group.isLeaf)) {
    scene.captions.push({group, left, width, depth, isAbove: withAncestors(group).includes(crown)});
  }
  if (!group.isOpen) {
    scene.boxes.push(...group.rows.map(row => makeBox(group, row, left, width)));
    return;
  }
  for (const row of groupBy(group.own, node => node.row)) {
    const room = width / row.length;
    row.forEach((node, at) => scene.boxes.push(makeBox(group, [node], left + at * room, room)));
  }
  const stretch = width / sum(group.children, widthNeeded);
  for (const child of group.children) {
    placeGroup(scene, child, left, widthNeeded(child) * stretch, depth + 1);
    left += widthNeeded(child) * stretch;
  }
}

function placeRows(scene) {
  const captionRoom = isAbove =>
    CAPTION_PITCH * most(scene.captions, caption => caption.isAbove === isAbove ? caption.depth : 0) + 8;
  const halfHeight = row => most(scene.boxes, box => box.row === row ? box.height / 2 : 0);
  const highest = switches.length > 0 ? topRow : HOST_ROW, gaps = highest - HOST_ROW;
  // Without a tree, cables between switches are arcs above their one row.
  const hasArcs = topRow === 0 && switches.length !== 1;
  const arcRoom = hasArcs ? clamp(scene.bundles.length * 4, 150, $("main").clientHeight / 2) : 0;
  const above = captionRoom(true) + arcRoom + halfHeight(highest), below = captionRoom(false) + halfHeight(HOST_ROW);
  const pitch = clamp(($("main").clientHeight - above - below) / (gaps || 1), LEAST_ROW_PITCH, MOST_ROW_PITCH);
  for (const box of scene.boxes) box.y = above + (highest - box.row) * pitch;
  scene.height = Math.floor(above + gaps * pitch + below);
  scene.arcHeight = hasArcs ? arcRoom : pitch / 4;
}

// Cables in different conditions are never in one bundle, so that one bad cable shows among a thousand.
function bundleCables(boxes) {
  const indexOf = new Map(boxes.flatMap((box, at) => box.members.map(node => [node, at])));
  const endsOf = cable => cable.nodes.map(node => indexOf.get(node)).sort((one, other) => one - other);
  return groupBy(cables, cable => endsOf(cable).join()).flatMap(between => {
    const [lower, upper] = endsOf(between[0]).map(at => boxes[at]).sort((one, other) => one.row - other.row);
    return groupBy(between, cable => cable.condition)
      .sort((one, other) => severity(one[0]) - severity(other[0]))
      .map((alike, lane, {length: lanes}) =>
        ({lower, upper, lane, lanes, cables: alike, condition: alike[0].condition}));
  });
}

function layOut() {
  const width = Math.max(viewWidth(), widthNeeded(body), widthNeeded(crown));
  const scene = {boxes: [], captions: [], width: LEFT_MARGIN + width + RIGHT_MARGIN};
  for (const root of [body, crown]) placeGroup(scene, root, LEFT_MARGIN, width, 0);
  scene.bundles = bundleCables(scene.boxes);
  placeRows(scene);
  return scene;
}

function isLegible(root) {
  if (widthNeeded(root) > viewWidth()) return false;
  const {boxes, bundles} = layOut();
  return boxes.filter(box => !box.node).length <= MOST_GROUP_BOXES_AT_FIRST &&
    bundles.filter(bundle => bundle.cables[0].isTrunk).length <= MOST_BUNDLES_AT_FIRST;
}

function openIfLegible(root, groups) {
  for (const group of groups) group.isOpen = true;
  if (isLegible(root)) return true;
  for (const group of groups) group.isOpen = false;
  return false;
}

// The top level opens wholly or not at all: while it is one box, no bundles cross below it.
function openOverview() {
  for (const group of allGroups) group.isOpen = !group.parent;
  let layer = body.children;
  while (layer.length > 0 && openIfLegible(body, layer)) layer = layer.flatMap(group => group.children);
  openIfLegible(crown, crown.children.flatMap(withDescendants));
}
