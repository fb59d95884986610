// The control in which one value of a column is typed or chosen.
"use strict";

const TYPED_NUMBER = /^[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

class Field {
  /**
   * @param {Column} column
   * @param {Cell} old
   */
  constructor(column, old) {
    this.column = column;
    this.old = old;
    this.isTouched = false;
    this.input = this.makeInput();
    this.input.className = "code field";
    this.input.setAttribute("aria-label", column.name);
    this.input.oninput = this.input.onchange = () => (this.isTouched = true);
    this.first = this.input.value;
  }

  /** @returns {HTMLSelectElement | HTMLTextAreaElement | HTMLInputElement} */
  makeInput() {
    const { type, names, fullType } = this.column;
    const text = this.firstText();
    if (type === "enum" || type === "boolean") {
      // An enum can hold a number that has no name.
      const choices = new Set([text, ...(type === "enum" ? names : ["false", "true"])]);
      const ordered = [...choices].sort((a, b) => names.indexOf(a) - names.indexOf(b));
      return make("select", {}, ...ordered.map((name) => make("option", { value: name, selected: name === text }, name)));
    }
    const isNested = type !== fullType;
    if (!isNested && !this.takesText()) return make("input", { value: text, spellcheck: false, title: names.join(" | ") });
    const value = isNested ? indented(text) : text;
    return make("textarea", { value, spellcheck: false, rows: Math.min(12, value.split("\n").length + Math.floor(value.length / 60)) });
  }

  /** In a column of any type, a text that looks like something else stands in quotes. */
  firstText() {
    if (this.old === null) return "";
    const isAmbiguous = this.column.type === "any" && typeof this.old === "string" && (TYPED_NUMBER.test(this.old) || /^x?'/i.test(this.old));
    return isAmbiguous ? `'${this.old}'` : textOf(this.old, this.column.type);
  }

  takesText() {
    return ["text", "any", "numeric"].includes(this.column.type);
  }

  isChanged() {
    return this.input.value !== this.first || (this.old === null && this.isTouched && this.takesText());
  }

  /**
   * A text area makes every line end a line feed. This gives each the form that it had.
   * @param {string} text
   */
  withOldLineEnds(text) {
    const ends = (typeof this.old === "string" && this.old.match(/\r\n|[\r\n]/g)) || ["\n"];
    let line = 0;
    return text.replace(/\n/g, () => ends[Math.min(line++, ends.length - 1)]);
  }

  /**
   * What was typed. The column itself turns text into its type, unless it takes any.
   * @returns {Cell}
   */
  value() {
    const { type, nullable, name } = this.column;
    const text = this.withOldLineEnds(this.input.value);
    const wasText = typeof this.old === "string" && this.takesText();
    if (wasText && this.first.includes("\uFFFD") && text.includes("\uFFFD")) throw new Error("it has bytes that are not UTF-8, which an edit here would change; use SQL");
    if (text === "" && nullable && type !== "text" && !wasText) return null;
    if (type === "boolean") return { digits: text === "true" ? "1" : "0" };
    if (type === "bytes" || (type === "any" && /^x'/i.test(text)) || (type === "numeric" && isBlob(this.old))) {
      const blob = /^x'((?:[0-9a-f]{2})*)'$/i.exec(text.trim());
      if (!blob) throw new Error(`a blob is pairs of hexadecimal digits, as in x'00ff', and ${name} was given ${text}`);
      return { hex: blob[1] };
    }
    if (type !== "any") return text;
    return TYPED_NUMBER.test(text) ? { digits: text } : /^'([^]*)'$/.exec(text)?.[1] ?? text;
  }
}
