---@meta
-- What lua_script.cpp gives a script, for the type checker. An entity is its id.

---@alias Cell number|string|nil

---@class Column
---@field get fun(entity: integer): Cell
---@field set fun(entity: integer, value: Cell)

---@class World
---@field define fun(table: string, columns: string[][]) Each column is a name and a type.
---@field column fun(table: string, column: string): Column
---@field query fun(with: string[], without: string[]): fun(each: fun(entity: integer))
---@field set_later fun(entity: integer, table: string, cells: table<string, Cell>) It queues a command.
