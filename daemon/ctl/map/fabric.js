// The reply as a graph. Each node has a row and a condition, and each cable a condition and a load.

const fabric = JSON.parse($("#fabric").textContent);
const HOST_ROW = -1;
// The worst first. Hosts are absent, not missing. The cables of a missing switch are stranded: they are drawn
// faintly, and are not held against its many neighbours.
const CONDITIONS = ["missing", "faulty", "congested", "drained", "stranded", "absent", "well"];

const severity = thing => CONDITIONS.length - CONDITIONS.indexOf(thing.condition);
const isProblem = thing => thing.condition === "missing" || thing.condition === "faulty";
const isSwitch = node => node.type === "switch";
const peersOf = node => node.ports.map(port => port.peer);
const cablesOf = node => node.ports.map(port => port.cable);
const placeOf = end => `${end.guid}/${end.port}`;

function readNodes() {
  const read = (node, isGone) => ({lids: [], port_guids: [], ...node, isGone, ports: []});
  // Aggregation nodes are inside switches: they are counted, but not drawn.
  const present = fabric.nodes.filter(node => node.type !== "embedded");
  return [...present.map(node => read(node, false)), ...fabric.missing_nodes.map(node => read(node, true))]
    .sort((one, other) => inNameOrder(one.short_name, other.short_name));
}

function readCables() {
  const miscabled = new Set(
    fabric.problems.filter(problem => problem.kind === "miscabled").flatMap(problem => problem.ends.map(placeOf)));
  const read = (link, isGone) => {
    const ends = link.ends.map(end => nodeByGuid.get(end.guid));
    const isMiscabled = !isGone && link.ends.some(end => miscabled.has(placeOf(end)));
    return {problems: [], ...link, nodes: ends, isGone, isMiscabled};
  };
  return [...fabric.links.map(link => read(link, false)), ...fabric.missing_links.map(link => read(link, true))]
    .filter(cable => cable.nodes.every(Boolean));
}

function plugIn(cable) {
  cable.isTrunk = cable.nodes.every(isSwitch);
  cable.condition = conditionOfCable(cable);
  cable.nodes.forEach((node, side) => node.ports.push(
    {cable, number: cable.ends[side].port, peer: cable.nodes[1 - side], peerNumber: cable.ends[1 - side].port}));
}

function conditionOfCable(cable) {
  if (cable.isGone && !cable.isTrunk) return "absent";
  if (cable.isGone) return cable.nodes.some(node => node.isGone) ? "stranded" : "missing";
  if (cable.problems.length > 0 || cable.isMiscabled || cable.state === "inactive") return "faulty";
  if (cable.state !== "active") return "drained";
  return cable.congested ? "congested" : "well";
}

function conditionOfNode(node) {
  if (node.isGone) return isSwitch(node) ? "missing" : "absent";
  const own = cablesOf(node);
  if (own.some(isProblem)) return "faulty";
  if (node.drained) return "drained";
  return own.some(cable => cable.condition === "congested") ? "congested" : "well";
}

// A switch without a level goes in a row of the tree, next to its neighbours.
function rowBeside(node, neighbours) {
  const high = most(neighbours, peer => peer.row), low = Math.min(...neighbours.map(peer => peer.row));
  if (high - low >= 2) return low + 1;
  const hasHosts = !peersOf(node).every(isSwitch);
  const isAbove = !hasHosts && high < topRow && (node.isGone || high === 0);
  return isAbove ? high + 1 : Math.max(0, high - 1);
}

function assignRows() {
  for (const node of nodes) node.row = isSwitch(node) ? node.level ?? null : HOST_ROW;
  const placedNeighbours = node => peersOf(node).filter(peer => isSwitch(peer) && peer.row !== null);
  for (;;) {
    const next = switches.filter(node => node.row === null && placedNeighbours(node).length > 0);
    if (next.length === 0) break;
    const rows = next.map(node => rowBeside(node, placedNeighbours(node)));
    next.forEach((node, at) => node.row = rows[at]);
  }
  for (const node of switches) node.row ??= 0;
}

// From 0 to 1, or null if it is not known.
function loadOf(cable) {
  if (cable.isGone) return null;
  return isMeasured ? cable.utilisation : cable.routes / (mostRoutes || 1);
}

function meanLoad(some) {
  const known = some.filter(cable => loadOf(cable) !== null);
  return known.length > 0 ? sum(known, loadOf) / known.length : null;
}

function peakLoad(some) {
  return some.some(cable => loadOf(cable) !== null) ? most(some, loadOf) : null;
}

const nodes = readNodes();
const nodeByGuid = new Map(nodes.map(node => [node.guid, node]));
const switches = nodes.filter(isSwitch);
const cables = readCables();
const topRow = most(switches, node => node.level ?? 0);
const isMeasured = fabric.links.some(link => link.utilisation !== null);
const mostRoutes = most(fabric.links, link => link.routes);
cables.forEach(plugIn);
for (const node of nodes) node.condition = conditionOfNode(node);
assignRows();
