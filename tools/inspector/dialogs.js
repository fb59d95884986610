// Adding and removing rows and entities. Each asks first.
"use strict";

/**
 * Shows a form until `act` has gone well, or the user gives up.
 * @param {string} title
 * @param {string} verb
 * @param {Node[]} content
 * @param {() => Promise<unknown>} act
 */
function ask(title, verb, content, act) {
  const error = make("pre", { className: "error" });
  const confirm = make("button", { id: "confirm", className: "primary" }, verb);
  const form = make("form", {}, make("h2", {}, title), ...content, error,
    make("div", { className: "buttons" }, button("Cancel", () => dialog.close()), confirm));
  /** @type {HTMLDialogElement} */
  const dialog = make("dialog", { onclose: () => dialog.remove() }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    if (await reporting(error, act)) dialog.close();
    confirm.disabled = false;
  };
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {Table[]} tables To choose from. None is a singleton.
 * @param {string} key Of the entity that gets the row. With none a new one is spawned.
 * @param {(key: string) => void} [then]
 */
function askToAddRow(tables, key, then) {
  const choice = make("select", { id: "new-table" }, ...tables.map((table) => make("option", {}, table.name)));
  const entity = make("input", { id: "new-key", className: "code", value: key, placeholder: "spawn a new one" });
  const list = make("div", { className: "fields" });
  /** @type {Field[]} */
  let fields = [];
  const showFields = () => {
    const table = tables[choice.selectedIndex];
    fields = table.columns.map((column) => new Field(column, null));
    list.replaceChildren(make("label", {}, "table", choice), make("label", {}, "entity", entity),
      ...fields.map(({ column, input }) => make("label", {}, make("span", {}, column.name, make("small", {}, column.type)), input)));
  };
  choice.onchange = () => (showFields(), choice.focus());
  showFields();
  ask("Add a row", "Add", [list, make("p", { className: "dim" }, "A field that is left empty takes its default.")], async () => {
    const table = tables[choice.selectedIndex];
    const given = fields.filter((field) => field.input.value !== "").map((field) => [quoted(field.column.name), literal(field.value())]);
    const owner = entity.value.trim();
    if (!/^\d*$/.test(owner)) throw new Error("a key is a whole number");
    if (owner) given.push(["entity", owner]);
    const values = given.length === 0 ? "DEFAULT VALUES" : `(${given.map(([name]) => name)}) VALUES (${given.map(([, value]) => value)})`;
    const added = await change(`INSERT INTO ${quoted(table.name)} ${values} RETURNING entity`);
    then?.(textOf(added.rows[0][0]));
  });
}

/**
 * @param {Table} table
 * @param {string} key
 */
function askToRemoveRow(table, key) {
  const note = make("p", {}, "Rows that refer to it get the action of their reference. This cannot be undone.");
  ask(`Remove the row of entity ${key} from ${table.name}?`, "Remove", [note], () => change(`DELETE FROM ${quoted(table.name)} WHERE entity = ${key}`));
}

/** @param {string} key */
function askToDestroy(key) {
  const note = make("p", {}, "All its rows go, and rows that refer to it get the action of their reference. This cannot be undone.");
  ask(`Destroy entity ${key}?`, "Destroy", [note], () => change(`DESTROY ${key}`));
}
