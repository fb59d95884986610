// The control in which one value of a column is typed or chosen.
"use strict";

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
    const text = this.old === null ? "" : textOf(this.old, type);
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
    const { type, nullable } = this.column;
    const text = this.input.value;
    const takesAny = type === "any" && typeof this.old !== "string";
    if (text === "" && nullable && type !== "text" && !(this.takesText() && typeof this.old === "string")) return null;
    if (type === "boolean") return { digits: text === "true" ? "1" : "0" };
    if (type === "bytes" || isBlob(this.old) || (takesAny && /^x'/i.test(text))) {
      const blob = /^x'((?:[0-9a-f]{2})*)'$/i.exec(text.trim());
      if (!blob) throw new Error(`${this.column.name}: a blob is pairs of hexadecimal digits, as in x'00ff'`);
      return { hex: blob[1] };
    }
    if (takesAny && /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/.test(text)) return { digits: text };
    return this.withOldLineEnds(text);
  }
}
