// What the reader has chosen, and how clicks and searches change it.

const view = {node: null, cables: new Set(), found: new Set()};

function redraw() {
  const scene = layOut();
  drawScene(scene);
  showDetails();
  return scene;
}

function scrollToBoxes(boxes) {
  $("main").scrollLeft = sum(boxes, box => box.x) / boxes.length - $("main").clientWidth / 2;
}

function toggle(group) {
  if (group.isOpen) withDescendants(group).forEach(inner => inner.isOpen = false);
  else group.isOpen = true;
  scrollToBoxes(redraw().boxes.filter(box => withAncestors(box.group).includes(group)));
}

function choose(node, some) {
  Object.assign(view, {node, cables: new Set(some)});
  return redraw();
}

const chooseNode = node => choose(node, []);
const chooseCables = some => choose(null, some);

// Opens no more than it takes to show these nodes. A leaf is in sight while its hosts are not.
function reveal(some) {
  openOverview();
  for (const node of some) {
    const around = node.group.isLeaf && isSwitch(node) ? node.group.parent : node.group;
    for (const group of withAncestors(around)) group.isOpen = true;
  }
}

function goToNode(node) {
  reveal([node]);
  scrollToBoxes(chooseNode(node).boxes.filter(box => box.node === node));
}

function goToCable(cable) {
  reveal(cable.nodes);
  scrollToBoxes(chooseCables([cable]).boxes.filter(box => cable.nodes.includes(box.node)));
}

function goToProblem({kind, ends: [end]}) {
  const node = nodeByGuid.get(end?.guid);
  if (!node) return;
  // A port may have both a cable that is missing and the one that has taken its place.
  const there = node.ports.filter(port => port.number === end.port).map(port => port.cable);
  const cable = there.find(each => each.isGone === (kind === "link_missing")) ?? there[0];
  if (cable) goToCable(cable);
  else goToNode(node);
}

function findNodes(text) {
  const numbersOf = node => [node.guid, ...node.port_guids, ...node.lids.map(String)];
  const isExact = node => node.short_name.toLowerCase() === text || numbersOf(node).includes(text);
  const exact = nodes.filter(isExact);
  const partial = nodes.filter(node => node.name.toLowerCase().includes(text) && !isExact(node));
  return {exact, matches: [...exact, ...partial]};
}

function search(text) {
  $("input").value = text;
  const wanted = text.trim().toLowerCase();
  const {exact, matches} = wanted ? findNodes(wanted) : {exact: [], matches: []};
  view.found = new Set(matches);
  if (wanted) showFound(matches);
  else replaceContent("#found");
  if (exact.length === 1 || matches.length === 1) return goToNode(matches[0]);
  openOverview();
  chooseNode(null);
}

// map.html#leaf1 opens with that search.
const searchFromAddress = () => search(new URLSearchParams("q=" + location.hash.slice(1)).get("q"));

$("input").oninput = event => search(event.target.value);
$("#overview").onclick = () => search("");
$("#map").onclick = event => { if (event.target.matches("svg, .frame")) chooseNode(null); };
onhashchange = searchFromAddress;
onresize = redraw;
showHeadings();
showProblems();
searchFromAddress();
