// Building elements. Children are nodes or plain text, so no name can become markup.

export const $ = (selector, root = document) => root.querySelector(selector);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const icon = (name) =>
  svg("svg", { class: "icon" }, svg("use", { href: `/static/icons.svg#${name}` }));

/** One line of a list: a sign, a title over a detail, and something at the end. */
export function row({ tone, sign, title, detail = "", aside = "" }) {
  const text = html("div", {}, html("p", {}, title), html("p", { class: "quiet" }, detail));
  return html("li", { "data-tone": tone }, icon(sign), text, html("span", { class: "quiet" }, aside));
}

/** Replace the children only if they differ, so that a screen reader is not told again. */
export function update(parent, children) {
  const same = (child, index) => child.isEqualNode(parent.children[index]);
  if (children.length !== parent.children.length || !children.every(same)) {
    parent.replaceChildren(...children);
  }
}

/** Buttons of which one is pressed. */
export function segments(group, onChoice) {
  for (const button of group.children) {
    button.onclick = () => {
      for (const other of group.children) other.ariaPressed = other === button;
      onChoice(button.dataset);
    };
  }
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
