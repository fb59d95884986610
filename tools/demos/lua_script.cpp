#include "lua_script.hpp"

#include <lua.hpp>

namespace demo {

using namespace tabula;

namespace {

Value value_at(lua_State* lua, int index) {
    switch (lua_type(lua, index)) {
    case LUA_TNUMBER:
        return lua_isinteger(lua, index) != 0 ? Value(lua_tointeger(lua, index))
                                              : Value(lua_tonumber(lua, index));
    case LUA_TSTRING:
        return std::string_view(lua_tostring(lua, index), static_cast<std::size_t>(lua_rawlen(lua, index)));
    case LUA_TBOOLEAN: return lua_toboolean(lua, index) != 0;
    default: return {};
    }
}

void push_value(lua_State* lua, const Value& value) {
    switch (value.type()) {
    case ValueType::null: return lua_pushnil(lua);
    case ValueType::integer: return lua_pushinteger(lua, value.as_integer());
    case ValueType::large_integer:
    case ValueType::real: return lua_pushnumber(lua, value.as_real());
    default: lua_pushlstring(lua, value.view().data(), value.view().size());
    }
}

/// Calls `fn` with each element of a list on top of the stack. Anything but a table counts as an empty list.
template <class Fn> void each_element(lua_State* lua, int list, Fn fn) {
    list = lua_absindex(lua, list);
    for (lua_Integer i = 1; lua_istable(lua, list) && i <= static_cast<lua_Integer>(lua_rawlen(lua, list));
         ++i) {
        lua_rawgeti(lua, list, i);
        fn();
        lua_pop(lua, 1);
    }
}

std::vector<std::string> texts_in(lua_State* lua, int list) {
    std::vector<std::string> texts;
    each_element(lua, list, [&] { texts.push_back(value_at(lua, -1).as_text()); });
    return texts;
}

ColumnSpec column_spec(std::string name, const std::string& type) {
    constexpr std::pair<std::string_view, ColumnType> scalars[] = {{"int32", ColumnType::int32},
                                                                   {"float32", ColumnType::float32},
                                                                   {"entity", ColumnType::entity},
                                                                   {"text", ColumnType::text}};
    for (const auto& [word, scalar] : scalars) {
        if (word == type) return {std::move(name), scalar};
    }
    return {.name = std::move(name), .type = ColumnType::nested, .nested_type = type};
}

/// For a function that pushes nothing.
Result<int> no_results(Status status) { return status ? Result<int>(0) : std::move(status); }

}  // namespace

LuaScript::LuaScript(World& world) : world_(world), lua_(luaL_newstate()) {
    // A frame must depend on the world alone, so there is no library for files or the clock.
    for (const luaL_Reg library : {luaL_Reg{LUA_GNAME, luaopen_base},
                                   {LUA_MATHLIBNAME, luaopen_math},
                                   {LUA_STRLIBNAME, luaopen_string},
                                   {LUA_TABLIBNAME, luaopen_table}}) {
        luaL_requiref(lua_, library.name, library.func, 1);
        lua_pop(lua_, 1);
    }
}

LuaScript::~LuaScript() { lua_close(lua_); }

/// A Lua error jumps over destructors, so it is raised only when all of them have run.
template <LuaScript::Function Body> void LuaScript::push_function(std::size_t number) {
    const lua_CFunction function = [](lua_State* lua) {
        {
            const Result<int> results =
                (static_cast<LuaScript*>(lua_touserdata(lua, lua_upvalueindex(1)))->*Body)();
            if (results) return *results;
            lua_pushstring(lua, results.error().message.c_str());
        }
        return lua_error(lua);
    };
    lua_pushlightuserdata(lua_, this);
    lua_pushinteger(lua_, static_cast<lua_Integer>(number));
    lua_pushcclosure(lua_, function, 2);
}

std::size_t LuaScript::bound_number() const {
    return static_cast<std::size_t>(lua_tointeger(lua_, lua_upvalueindex(2)));
}

Status LuaScript::call(int arguments, int results) {
    if (lua_pcall(lua_, arguments, results, 0) == LUA_OK) return {};
    Error error{ErrorCode::invalid, value_at(lua_, -1).as_text()};
    lua_pop(lua_, 1);
    return error;
}

Status LuaScript::start(const char* name, std::string_view source) {
    if (luaL_loadbufferx(lua_, source.data(), source.size(), (std::string("=") + name).c_str(), "t") !=
        LUA_OK)
        return Error{ErrorCode::syntax, value_at(lua_, -1).as_text()};
    lua_newtable(lua_);
    push_function<&LuaScript::define>();
    lua_setfield(lua_, -2, "define");
    push_function<&LuaScript::column>();
    lua_setfield(lua_, -2, "column");
    push_function<&LuaScript::query>();
    lua_setfield(lua_, -2, "query");
    push_function<&LuaScript::set_later>();
    lua_setfield(lua_, -2, "set_later");
    return call(1, 1);  // its result stays on the stack
}

Status LuaScript::update() {
    lua_pushvalue(lua_, 1);
    return call(0, 0);
}

Result<int> LuaScript::define() {
    TableSpec table{value_at(lua_, 1).as_text()};
    each_element(lua_, 2, [&] {
        std::vector<std::string> words = texts_in(lua_, -1);
        words.resize(2);
        table.columns.push_back(column_spec(words[0], words[1]));
    });
    return no_results(world_.define(table));
}

Result<int> LuaScript::column() {
    Result<TableHandle> table = world_.table(value_at(lua_, 1).view());
    Result<ColumnHandle> handle = table ? table->column(value_at(lua_, 2).view()) : std::move(table).status();
    if (!handle) return std::move(handle).status();
    columns_.push_back(*handle);
    lua_newtable(lua_);
    push_function<&LuaScript::get>(columns_.size() - 1);
    lua_setfield(lua_, -2, "get");
    push_function<&LuaScript::set>(columns_.size() - 1);
    lua_setfield(lua_, -2, "set");
    return 1;
}

Result<int> LuaScript::get() {
    push_value(lua_, columns_[bound_number()].get<Value>(value_at(lua_, 1).as_entity()).value_or(Value()));
    return 1;
}

Result<int> LuaScript::set() {
    return no_results(columns_[bound_number()].set(value_at(lua_, 1).as_entity(), value_at(lua_, 2)));
}

Result<std::vector<TableHandle>> LuaScript::tables_in(int list) {
    std::vector<TableHandle> tables;
    for (const std::string& name : texts_in(lua_, list)) {
        Result<TableHandle> table = world_.table(name);
        if (!table) return std::move(table).status();
        tables.push_back(*table);
    }
    return tables;
}

Result<int> LuaScript::query() {
    Result<std::vector<TableHandle>> with = tables_in(1);
    if (!with) return std::move(with).status();
    Result<std::vector<TableHandle>> without = tables_in(2);
    if (!without) return std::move(without).status();
    if (with->empty()) return Error{ErrorCode::invalid, "a query needs a table"};
    queries_.emplace_back(*with, *without);
    push_function<&LuaScript::each>(queries_.size() - 1);
    return 1;
}

Result<int> LuaScript::each() {
    Status called;
    Status looped = queries_[bound_number()].each([&](Entity entity) {
        lua_pushvalue(lua_, 1);
        lua_pushinteger(lua_, entity.id());
        called = call(1, 0);
        return called ? Flow::next : Flow::stop;
    });
    return no_results(std::move(called ? looped : called));
}

Result<int> LuaScript::set_later() {
    std::deque<std::string> names;
    std::vector<Cell> cells;
    for (lua_pushnil(lua_); lua_istable(lua_, 3) && lua_next(lua_, 3) != 0; lua_pop(lua_, 1))
        cells.push_back({names.emplace_back(value_at(lua_, -2).as_text()), value_at(lua_, -1)});
    world_.commands().set(value_at(lua_, 1).as_entity(), value_at(lua_, 2).view(), cells);
    return 0;
}

}  // namespace demo
