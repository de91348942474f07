// Draws results. Texts enter the page only as text nodes and attribute values.

const NOTES = {
  empty: "This text is blank.",
  extract: "These are the text's own first words: the model found no summary that fits.",
  unsure: "Unsure: a person should decide.",
};

function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function shaded(tag, weight, title, ...children) {
  const made = element(tag, { title }, ...children);
  made.style.setProperty("--weight", weight);
  return made;
}

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const cut = (points, [start, end]) => points.slice(start, end).join("");

function notes(result) {
  const lines = [NOTES[result.status], result.truncated && "Only the start of the text was read."];
  return lines.filter(Boolean).map((line) => element("p", { class: "note" }, line));
}

function highlighted(points, evidence) {
  const paragraph = element("p", { class: "source", dir: "auto" });
  const heaviest = Math.max(...evidence.map(({ weight }) => weight));
  let done = 0;
  for (const { span, weight } of evidence.toSorted((a, b) => a.span[0] - b.span[0])) {
    const mark = shaded("mark", weight / heaviest, `Weight ${percent(weight)}`, cut(points, span));
    paragraph.append(cut(points, [done, span[0]]), mark);
    done = span[1];
  }
  paragraph.append(cut(points, [done]));
  return paragraph;
}

function bars(result) {
  const given = result.labels ?? [result.label];
  // An object lists keys that look like numbers first, so the order is made again.
  const scores = Object.entries(result.scores).sort((a, b) => b[1] - a[1]);
  return scores.map(([label, score]) =>
    element(
      "div",
      { class: given.includes(label) ? "score given" : "score" },
      element("span", { dir: "auto" }, label),
      element("progress", { value: score, "aria-label": label }),
      element("span", {}, percent(score)),
    ),
  );
}

function heatMap(points, { source_spans, words }) {
  const source = source_spans.map((span) => cut(points, span));
  const heads = source.map((word) => element("th", { scope: "col" }, element("span", {}, word)));
  const rows = words.map(({ word, attention }) => {
    const cells = attention.map((weight, place) =>
      shaded("td", weight, `${source[place]}: ${percent(weight)}`),
    );
    return element("tr", {}, element("th", { scope: "row" }, word), ...cells);
  });
  const table = element(
    "table",
    {},
    element("caption", {}, "Attention while writing each word"),
    element("thead", {}, element("tr", {}, element("td"), ...heads)),
    element("tbody", {}, ...rows),
  );
  const region = { class: "heat", tabindex: 0, role: "region", "aria-label": "Attention" };
  return element("div", region, table);
}

export function card(text, { summarizer, classifier }) {
  const points = Array.from(text); // spans count code points, and strings UTF-16 units
  const made = element("article", {}, highlighted(points, classifier?.explanation ?? []));
  if (classifier) made.append(...bars(classifier), ...notes(classifier));
  if (summarizer) {
    made.append(element("p", { class: "summary", dir: "auto" }, summarizer.summary));
    made.append(...notes(summarizer));
    if (summarizer.explanation) made.append(heatMap(points, summarizer.explanation));
  }
  return made;
}
