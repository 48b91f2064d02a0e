// The text around the map.

const MOST_FOUND = 12, MOST_CABLES = 100;

const heading = text => html("h2", {}, text);
const note = text => text && html("span", {class: "note"}, text);
const entry = (condition, text, remark, onclick) => html("button", {class: condition, onclick}, text, note(remark));
const endText = (node, port) => `${node.short_name}[${port}]`;

function firstOf(items, limit, toEntry) {
  return [...items.slice(0, limit).map(toEntry), items.length > limit && note(`and ${items.length - limit} more`)];
}

function cableEntry(cable) {
  const text = cable.nodes.map((node, side) => endText(node, cable.ends[side].port)).join(" - ");
  return entry(cable.condition, text, cableText(cable), () => goToCable(cable));
}

function portEntry({cable, number, peer, peerNumber}) {
  return entry(cable.condition, `[${number}] ${endText(peer, peerNumber)}`, cableText(cable), () => goToNode(peer));
}

const nodeEntry = node => entry(node.condition, node.short_name, null, () => goToNode(node));
const problemEntry = problem => entry("faulty", problem.text, problem.remedy, () => goToProblem(problem));

function showHeadings() {
  $("#topology").textContent = fabric.topology;
  $("#summary").textContent = subnetText(fabric.subnet);
  $("#source").textContent = `Seen by ${fabric.master} at ${timeText(fabric.time)}`;
  $("#measure").textContent = isMeasured ? "Measured traffic:" : "No traffic is measured yet. Routes on a cable:";
  $("#full-scale").textContent = isMeasured ? "100%" : mostRoutes;
  $("#scale").style.background = `linear-gradient(to right, ${LOAD_COLOURS})`;
}

function showProblems() {
  const congested = cables.filter(cable => cable.congested)
    .sort((one, other) => other.wait_per_second - one.wait_per_second);
  const absent = nodes.filter(node => node.condition === "absent");
  const list = (items, noun, toEntry) =>
    items.length > 0 ? [heading(counted(items.length, noun)), ...firstOf(items, MOST_CABLES, toEntry)] : [];
  replaceContent("#problems",
    heading(fabric.problems.length > 0 ? counted(fabric.problems.length, "problem") : "No problems"),
    html("div", {}, fabric.problems.map(problemEntry), list(congested, "congested cable", cableEntry),
      list(absent, "absent adapter", nodeEntry)));
}

function showFound(matches) {
  replaceContent("#found", heading(`${matches.length} found`), firstOf(matches, MOST_FOUND, nodeEntry));
}

function detailsOfNode(node) {
  const ports = [...node.ports]
    .sort((one, other) => severity(other.cable) - severity(one.cable) || one.number - other.number);
  return [heading(node.name), note(nodeText(node)), ...ports.map(portEntry)];
}

function detailsOfCables(some) {
  const busiestFirst = [...some].sort((one, other) => loadOf(other) - loadOf(one));
  return some.length > 0 ? [heading(cablesText(some)), ...firstOf(busiestFirst, MOST_CABLES, cableEntry)] : [];
}

function showDetails() {
  replaceContent("#details", view.node ? detailsOfNode(view.node) : detailsOfCables([...view.cables]));
}
