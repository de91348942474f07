// Reads the form, asks the service, and shows the matching curl command.

import { card } from "./results.js";

const PATHS = { summarizer: "v1/summarize", classifier: "v1/classify" };
const MOST_TEXTS = 50;
const byId = (id) => document.getElementById(id);
let running = new AbortController();
let modelsListed = false;

function say(message, failed = false) {
  byId("status").textContent = message;
  byId("status").classList.toggle("failed", failed);
}

async function ask(path, body) {
  const key = byId("key").value.trim();
  const reply = await fetch(path, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    signal: running.signal,
  });
  if (reply.status === 401) {
    byId("key-field").hidden = false;
    throw new Error(key ? "That API key is wrong." : "This service needs its API key.");
  }
  const content = await reply.json();
  if (!reply.ok) throw new Error(content.error.message);
  return content;
}

async function listModels() {
  const { models } = await ask("v1/models");
  for (const task of Object.keys(PATHS)) {
    const served = models.filter((model) => model.task === task);
    const options = served.map(({ name, alias, model }) => {
      const namesakes = served.filter((other) => other.name === name).length > 1;
      return new Option(alias ? `${name}@${alias}` : namesakes ? model : name);
    });
    const skippable = served.length && served.length < models.length;
    byId(task).replaceChildren(...options, ...(skippable ? [new Option("None", "")] : []));
    for (const field of document.querySelectorAll(`[data-task="${task}"]`)) {
      field.hidden = !served.length;
    }
  }
  modelsListed = true;
}

function readTexts() {
  const pasted = byId("texts").value.toWellFormed();
  const texts = (byId("by-line").checked ? pasted.split("\n") : [pasted]).filter((t) => t.trim());
  if (!texts.length) throw new Error("Paste a text first.");
  if (texts.length > MOST_TEXTS) throw new Error(`This page takes up to ${MOST_TEXTS} texts.`);
  return texts;
}

function requestsFor(texts) {
  const limit = (id) => byId(id).valueAsNumber || undefined;
  const options = { summarizer: { max_words: limit("max-words"), max_chars: limit("max-chars") } };
  const tasks = Object.keys(PATHS).filter((task) => byId(task).value);
  if (!tasks.length) throw new Error("Choose a model.");
  return tasks.map((task) => ({
    task,
    body: { model: byId(task).value, texts, ...options[task], explain: true },
  }));
}

function curl({ task, body }) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  return [
    `curl -s ${quoted(new URL(PATHS[task], location).href)} -H 'Content-Type: application/json'`,
    ...(byId("key-field").hidden ? [] : ['-H "Authorization: Bearer $GISTLINE_API_KEY"']),
    `-d ${quoted(JSON.stringify(body))}`,
  ].join(" \\\n  ");
}

async function run() {
  running.abort(); // or a slow earlier reply could replace this one
  running = new AbortController();
  byId("results").replaceChildren();
  byId("command").hidden = true;
  say("Working…");
  if (!modelsListed) await listModels();
  const texts = readTexts();
  const requests = requestsFor(texts);
  const replies = await Promise.all(requests.map(({ task, body }) => ask(PATHS[task], body)));
  const cards = texts.map((text, row) => {
    const results = requests.map(({ task }, place) => [task, replies[place].results[row]]);
    return card(text, Object.fromEntries(results));
  });
  byId("results").replaceChildren(...cards);
  byId("curl").textContent = requests.map(curl).join("\n\n");
  byId("command").hidden = false;
  say(`Answered by ${replies.map(({ model }) => model).join(" and ")}.`);
}

function report(error) {
  if (error.name !== "AbortError") say(error.message, true);
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  run().catch(report);
});
byId("texts").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("form").requestSubmit();
});
byId("key").addEventListener("change", () => modelsListed || listModels().catch(report));
listModels().catch(report);
