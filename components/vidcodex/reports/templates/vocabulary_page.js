const MAX_ANSWERS = 25;
const byId = (id) => document.getElementById(id);

// Looking up what became of a phrase or a row. Users' text only ever goes in as text.

function describePhrase([, , fate, group]) {
  return {
    "concept": `in the concept “${group}”`,
    "pruned": `grouped with “${group}”, and pruned: it adds too little to the other concepts`,
    "too rare": `grouped with “${group}”, which too few training clips hold`,
    "dropped by the curation": `grouped with “${group}”, which the curation drops`,
    "restates a label": "left out: it only restates a label",
    "describes clothing": "left out: it tells only what someone wears, on which no label turns",
    "states nothing": `grouped with “${group}”, where no phrase is a statement`,
    "in no group": "in no group: it is near none, or opposes a commoner phrase of the nearest",
  }[fate];
}

function describeRow([, , fate, held]) {
  const phrases = held.map((index) => data.phrases[index]);
  return phrases.map((phrase) => `${phrase[0]} → ${describePhrase(phrase)}`).join("\n") || fate;
}

function table(header, rows) {
  const element = document.createElement("table");
  const top = element.createTHead().insertRow();
  for (const name of header) top.appendChild(document.createElement("th")).textContent = name;
  const body = element.createTBody();
  for (const cells of rows.slice(0, MAX_ANSWERS)) {
    const row = body.insertRow();
    for (const cell of cells) row.insertCell().innerText = cell;
  }
  if (rows.length > MAX_ANSWERS) body.insertRow().insertCell().innerText = `and ${rows.length - MAX_ANSWERS} more`;
  return element;
}

function lookUp() {
  const plain = (text) => text.toLowerCase().replace(/n['’]t\b/g, " not").replace(/[.,;!?\s]+/g, " ").trim();
  const query = plain(byId("query").value);
  const answer = byId("answer");
  answer.replaceChildren();
  if (!query) return;
  const isNumber = /^\d+$/.test(query);
  const phrases = isNumber ? [] : data.phrases.filter(([text]) => text.includes(query));
  phrases.sort((a, b) => (b[0] === query) - (a[0] === query));
  const rows = data.rows.filter(([row, text]) => (isNumber ? row === +query : plain(text).includes(query)));
  // A whole sentence may be a phrase too, but its other phrases have their own fates.
  const sentences = isNumber ? rows : rows.filter(([, text]) => plain(text) === query);
  if (phrases.length && !sentences.length) {
    answer.append(table(["phrase", "training clips", "fate"], phrases.map((p) => [p[0], p[1], describePhrase(p)])));
    return;
  }
  const found = sentences.length ? sentences : rows;
  const concepts = new Set(found.flatMap(([, , , held]) => held.map((index) => data.phrases[index])).filter((p) => p[2] === "concept").map((p) => `“${p[3]}”`));
  const outcome = concepts.size ? `${concepts.size > 1 ? "the concepts" : "the concept"} ${[...concepts].slice(0, MAX_ANSWERS).join(", ")}` : "no concept";
  answer.appendChild(document.createElement("p")).textContent = sentences.length
    ? `This gave ${outcome}.`
    : rows.length
      ? `These words are no phrase of their own. The rows that hold them gave ${outcome}. To make the words a concept, list them under “add” in curation.yaml.`
      : "Nothing in the table matches.";
  if (found.length) answer.append(table(["row", "explanation", "fate"], found.map((r) => [r[0], r[1], describeRow(r)])));
}

// Curating. The saved file holds the curation that made this page, with the changes on top.

const cards = [...document.querySelectorAll(".concept")].map((card, index) => ({
  ...data.concepts[index],
  card,
  renamed: card.querySelector(".name"),
  into: card.querySelector(".merge"),
  dropped: card.querySelector(".drop"),
}));

// A name given by an earlier curation is no phrase, so such a concept goes by its commonest.
const keyOf = (concept) => (concept.phrases.includes(concept.name) ? concept.name : concept.phrases[0]);

// Follow merges to the concept that the others end up in. In a circle, the first on the page leads.
function leaderOf(concept) {
  const path = [concept];
  for (let next; (next = cards[path.at(-1).into.value]); path.push(next)) {
    if (path.includes(next)) return cards.find((card) => path.slice(path.indexOf(next)).includes(card));
  }
  return path.at(-1);
}

function curate() {
  const curation = structuredClone(data.curation);
  const names = new Map(Object.entries(curation.rename));
  const forgetName = (concept) => names.forEach((name, phrase) => name === concept.name && names.delete(phrase));
  const leaders = cards.map((concept) => (concept.dropped.checked ? concept : leaderOf(concept)));
  let changes = 0;
  cards.forEach((concept, index) => {
    const leader = leaders[index];
    const name = concept.renamed.value.trim() || concept.name;
    const [drop, merge] = [leader.dropped.checked, leader !== concept];
    const absorbs = leaders.filter((other) => other === concept).length > 1;
    concept.card.classList.toggle("dropped", drop);
    concept.card.classList.toggle("merged", merge);
    concept.renamed.disabled = drop || merge;
    changes += drop || merge || name !== concept.name;
    if (drop) {
      curation.drop.push(keyOf(concept));
    } else if (merge) {
      forgetName(concept);
      curation.merge.push([keyOf(leader), keyOf(concept)]);
    } else if (absorbs || name !== concept.name) {
      forgetName(concept);
      names.set(keyOf(concept), name);
    }
  });
  byId("changes").textContent = `${changes} change${changes === 1 ? "" : "s"}`;
  byId("bar").hidden = !changes;
  return { ...curation, rename: Object.fromEntries(names) };
}

function asYaml(curation) {
  const quote = JSON.stringify; // JSON's strings and lists are YAML too.
  const section = ([name, entries]) => {
    const lines = Array.isArray(entries)
      ? entries.map((entry) => `  - ${quote(entry)}\n`)
      : Object.entries(entries).map(([key, value]) => `  ${quote(key)}: ${quote(value)}\n`);
    return `${name}:\n${lines.join("")}`;
  };
  return Object.entries(curation).map(section).join("");
}

function save() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([asYaml(curate())], { type: "text/yaml" }));
  link.download = "curation.yaml";
  link.click();
}

for (const concept of cards) {
  cards.forEach((other, index) => other === concept || concept.into.add(new Option(other.name, index)));
  concept.card.addEventListener("input", curate);
}
byId("query").addEventListener("input", lookUp);
byId("save").addEventListener("click", save);
