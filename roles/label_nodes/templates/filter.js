// Find the hosts and cards that a text means. A match is { host, cards }, with the cards to mark.
const normal = (text) => text.toLowerCase().replace(/\s+/g, " ").trim();
const SHORTEST_QUOTATION = 12;

// A test takes the terms of a host or of a card.
const isWhole = (text) => (terms) => terms.includes(text);
const isPart = (text) => (terms) => terms.some((term) => term.includes(text));

function wordTest(hosts, word, prefersWhole) {
  // rack=r2 does not mean rack=r21, nor does gpu3 in a list mean gpu31.
  const whole = isWhole(word);
  const exists = (host) => whole(host.terms) || host.cards.some((card) => whole(card.terms));
  return (prefersWhole || word.includes("=")) && hosts.some(exists) ? whole : isPart(word);
}

// A word may be part of a term. What is in quotes must be a whole one.
function testsOf(hosts, text, prefersWhole) {
  const words = text.matchAll(/"((?:[^"]|"")*)"|([^\s",]+)/g);
  return Array.from(words, ([, quoted, word]) =>
    word ? wordTest(hosts, word, prefersWhole) : isWhole(quoted.replaceAll('""', '"')));
}

// What the host itself does not meet, one card must.
function meetingAll(hosts, tests) {
  return hosts.flatMap((host) => {
    const rest = tests.filter((test) => !test(host.terms));
    // A switch's port is often named after its host, which is no reason to mark each card.
    const isOfCard = (test) => !test([normal(host.name)]) && host.cards.some((card) => test(card.terms));
    const ofCards = rest.length ? rest : tests.filter(isOfCard);
    const cards = host.cards.filter((card) => ofCards.length && ofCards.every((test) => test(card.terms)));
    return rest.length && !cards.length ? [] : [{ host, cards }];
  });
}

function withRemark(hosts, isMeant) {
  return hosts.flatMap((host) => {
    const remarks = host.remarks.filter((remark) => isMeant(remark, host));
    const cards = host.cards.filter((card) => remarks.some((remark) => remark.card === card.address));
    return remarks.length ? [{ host, cards }] : [];
  });
}

// As the terminal, the page and junit.xml word it.
function quotedFrom(hosts, text) {
  const wordings = ({ kind, detail }, { name }) => [`finding ${kind} on ${name}: ${detail}`, `${name} ${detail}`, `${kind}: ${detail}`];
  return withRemark(hosts, (remark, host) => wordings(remark, host).some((wording) => normal(wording).includes(text)));
}

// An Event or a line of the summary has more around the detail.
function quoting(hosts, text) {
  const matches = withRemark(hosts, (remark) => text.includes(normal(remark.detail)));
  const words = text.split(/[\s,:]+/);
  const named = matches.filter(({ host }) => words.includes(normal(host.name)));
  return named.length ? named : matches;
}

function anyOf(hosts, text) {
  const parts = text.split(/[\s,;]+/).filter(Boolean);
  const isName = (part) => hosts.some((host) => normal(host.name) === part);
  const isList = /^[^\s,;]+( ?[,;] ?[^\s,;]*)+$/.test(text) || parts.every(isName);
  const found = isList ? parts.flatMap((part) => meetingAll(hosts, testsOf(hosts, part, true))) : [];
  const byHost = Map.groupBy(found, (match) => match.host);
  return hosts.filter((host) => byHost.has(host)).map((host) => ({ host, cards: byHost.get(host).flatMap((match) => match.cards) }));
}

// The first reading of the text that finds something wins.
function findMatches(hosts, typed) {
  const text = normal(typed);
  const isPhrase = text.includes(" ") && !text.startsWith('"');
  const readings = [
    () => (isPhrase ? meetingAll(hosts, [isWhole(text)]) : []),
    () => (isPhrase && text.length >= SHORTEST_QUOTATION ? quotedFrom(hosts, text) : []),
    () => meetingAll(hosts, testsOf(hosts, text, /[,; ]/.test(text))),
    () => anyOf(hosts, text),
    () => quoting(hosts, text),
  ];
  for (const read of readings) {
    const matches = read();
    if (matches.length) return matches;
  }
  return [];
}
