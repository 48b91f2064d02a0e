// Nested groups, found from the cabling. A closed group is drawn as one box in each of its rows; an open one
// as its children, and the nodes that are its `own`.

const MOST_CHILDREN = 64;

function makeGroup(kind, own, children = []) {
  const members = [...own, ...children.flatMap(child => child.members)];
  const group = {kind, own, children, members, rows: groupBy(members, node => node.row), number: "", isOpen: false};
  for (const node of own) node.group = group;
  for (const child of children) child.parent = group;
  return group;
}

const titleOf = group => `${group.kind} ${group.number}`.trim();
const canOpen = group => group.rows.some(row => row.length > 1);
const withDescendants = group => [group, ...group.children.flatMap(withDescendants)];
const withAncestors = group => group ? [group, ...withAncestors(group.parent)] : [];

function numbered(groups) {
  groups.filter(group => !group.isLeaf).forEach((group, at) => group.number = at + 1);
  return groups;
}

// Where the cabling leaves too many side by side, neighbours by name go together.
function inBatches(groups) {
  if (groups.length <= MOST_CHILDREN) return groups;
  const size = Math.ceil(Math.sqrt(groups.length));
  return numbered(groupBy(groups, group => Math.floor(groups.indexOf(group) / size))
    .map(batch => makeGroup("Group", [], batch)));
}

// A host with several ports is drawn once, under the first of its leaves.
const homeOf = node => peersOf(node).find(peer => peer.row === 0);

function leafGroup(leaf) {
  const hosts = new Set(peersOf(leaf).filter(peer => !isSwitch(peer) && homeOf(peer) === leaf));
  const sorted = [...hosts].sort((one, other) => inNameOrder(one.short_name, other.short_name));
  return Object.assign(makeGroup(leaf.short_name, [leaf, ...sorted]), {isLeaf: true});
}

function branchGroup(kind, members) {
  const leaves = members.filter(node => node.row === 0);
  return makeGroup(kind, members.filter(node => node.row > 0), inBatches(leaves.map(leafGroup)));
}

// A cable in the wrong place must not join two pods.
const rightPeersOf = node => node.ports.filter(port => !port.cable.isMiscabled).map(port => port.peer);

// The rails of a pod have most of their servers in common; one stray server, or "localhost", joins nothing.
function byCommonServers(groups) {
  const serversOf = group => new Set(group.members.map(node => node.server).filter(Boolean));
  const servers = new Map(groups.map(group => [group, serversOf(group)]));
  const areAlike = (one, other) => {
    const common = sum([...one], server => Number(other.has(server)));
    return common > 1 && 2 * common >= Math.min(one.size, other.size);
  };
  return components(groups, group => groups.filter(other => areAlike(servers.get(group), servers.get(other))));
}

function podsOfLeaves(leaves) {
  return byCommonServers(leaves.map(leafGroup)).map(alike => alike.length > 1 ? makeGroup("Pod", [], alike) : alike[0]);
}

// Without its top level, a tree falls apart into pods, or into the rails of pods.
function podsOfBranches(members) {
  const branches = components(members, rightPeersOf).map(branch => branchGroup("Rail", branch));
  return byCommonServers(branches)
    .map(rails => rails.length > 1 ? makeGroup("Pod", [], numbered(rails)) : Object.assign(rails[0], {kind: "Pod"}));
}

// All but the top level of a tree.
function makeBody() {
  const below = switches.filter(node => topRow === 0 || node.row < topRow);
  const isAside = node => topRow > 0 && node.level === null;
  const inTree = below.filter(node => !isAside(node)), aside = below.filter(isAside);
  const pods = inBatches(numbered(topRow > 1 ? podsOfBranches(inTree) : podsOfLeaves(inTree)));
  const otherHosts = nodes.filter(node => !isSwitch(node) && !homeOf(node));
  const others = [branchGroup("Aside", aside), makeGroup(switches.length > 0 ? "Other hosts" : "Hosts", otherHosts)];
  return makeGroup("", [], [...pods, ...others.filter(group => group.members.length > 0)]);
}

// The top level. Cores that serve the same spines are a plane.
function makeCrown() {
  if (topRow === 0) return makeGroup("", []);
  const isTop = node => node.row === topRow;
  const planes = components(switches.filter(node => node.row >= topRow - 1), rightPeersOf)
    .map(plane => plane.filter(isTop)).filter(plane => plane.length > 0);
  const crown = planes.length > 1
    ? makeGroup(rowName(topRow), [], numbered(planes.map(plane => makeGroup("Plane", plane))))
    : makeGroup(rowName(topRow), switches.filter(isTop));
  return makeGroup("", [], [crown]);
}

function rowName(row) {
  if (row === HOST_ROW) return "Hosts";
  if (topRow === 0) return "Switches";
  return row === 0 ? "Leaves" : row === 1 ? "Spines" : row === topRow ? "Cores" : `Level ${row + 1}`;
}

const body = makeBody(), crown = makeCrown();
const allGroups = [body, crown].flatMap(withDescendants);
