// What the map says of nodes and cables.

const percent = share => `${Math.round(100 * share)}%`;
const loadText = load => isMeasured ? percent(load) : counted(Math.round(load * mostRoutes), "route");
const conditionText = thing => thing.condition === "stranded" ? "missing" : thing.condition;
const timeText = time => time.replace(/T(\d\d:\d\d:\d\d)[.\d]*/, " $1 ").replace("Z", "UTC");

// The same sentence as in `ibsmctl status`.
function subnetText(subnet) {
  const inside = counted(subnet.aggregation_nodes, "is an aggregation node", "are aggregation nodes");
  const hosts = counted(subnet.host_ports, "host port") + (subnet.aggregation_nodes > 0 ? ` (${inside})` : "");
  return [hosts, counted(subnet.switches, "switch", "switches"), counted(subnet.links, "link")].join(", ");
}

// Names differ most at their ends.
function shortened(text, width) {
  if (fits(text, width)) return text;
  while (text && !fits("…" + text, width)) text = text.slice(1);
  return "…" + text;
}

// As "leaf1-01 … 08", for leaf1-01 to leaf1-08.
function nameRange(members) {
  const servers = members.map(node => node.server).filter(Boolean);
  const names = (servers.length > 0 ? servers : members.map(node => node.short_name)).sort(inNameOrder);
  const first = names[0], last = names.at(-1);
  if (first === last) return first;
  const stemOf = name => name.replace(/\d+$/, "");
  return `${first} … ${stemOf(first) === stemOf(last) ? last.slice(stemOf(last).length) : last}`;
}

// Ways to count the members of a box, the longest first.
function countTexts(members) {
  const gone = members.filter(node => node.isGone), present = members.length - gone.length;
  const count = isSwitch(members[0]) ? counted(present, "switch", "switches") : counted(present, "adapter");
  if (gone.length === 0) return [count, String(present)];
  return [`${count}, ${gone.length} ${gone[0].condition}`, `${present} of ${members.length}`, String(present)];
}

function nodeText(node) {
  const whereabouts = node.isGone ? `${node.condition} since ${timeText(node.since)}` : `LID ${node.lids.join(", ")}`;
  return [`${node.type} ${node.guid}`, whereabouts, node.drained && "drained"].filter(Boolean).join(", ");
}

function cableText(cable) {
  if (cable.isGone) return `${cable.gbps} Gb/s, ${conditionText(cable)} since ${timeText(cable.since)}`;
  return [
    cable.speed,
    cable.utilisation !== null && `${percent(cable.utilisation)} used`,
    counted(cable.routes, "route"),
    cable.congested && `congested (waits ${Math.round(cable.wait_per_second).toLocaleString("en")} ticks a second)`,
    cable.state !== "active" && cable.state.replace("_", " "),
    cable.isMiscabled && "miscabled",
    ...cable.problems,
  ].filter(Boolean).join(", ");
}

// Of cables that are in the same condition.
function cablesText(some) {
  const condition = conditionText(some[0]), mean = meanLoad(some);
  const count = counted(some.length, condition === "well" ? "cable" : `${condition} cable`);
  const load = mean === null ? "" : `; mean ${loadText(mean)}, busiest ${loadText(peakLoad(some))}`;
  return `${count}, ${sum(some, cable => cable.gbps)} Gb/s${load}`;
}
