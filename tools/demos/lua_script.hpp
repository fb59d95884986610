// Runs a Lua script on a world. The script reaches tables by name, as lua_world.lua lists.
#pragma once

#include <deque>
#include <memory>

#include <tabula/tabula.hpp>

struct lua_State;

namespace demo {

class LuaScript {
public:
    explicit LuaScript(tabula::World& world);
    LuaScript(const LuaScript&) = delete;
    LuaScript& operator=(const LuaScript&) = delete;
    ~LuaScript();

    /// Runs the script with the world as its argument. It must return the function that `update` is to call.
    tabula::Status start(const char* name, std::string_view source);
    tabula::Status update();

private:
    /// One of the functions that a script can call. It gives how many results it has pushed.
    using Function = tabula::Result<int> (LuaScript::*)();

    /// The function finds `number` in `bound_number`.
    template <Function Body> void push_function(std::size_t number = 0);
    std::size_t bound_number() const;
    /// Calls the function that lies below its arguments on the stack.
    tabula::Status call(int arguments, int results);
    tabula::Result<std::vector<tabula::TableHandle>> tables_in(int list);

    tabula::Result<int> define();
    tabula::Result<int> column();
    tabula::Result<int> get();
    tabula::Result<int> set();
    tabula::Result<int> query();
    tabula::Result<int> each();
    tabula::Result<int> set_later();

    tabula::World& world_;
    lua_State* lua_;
    std::vector<tabula::ColumnHandle> columns_;
    std::deque<tabula::TableQuery> queries_;
};

}  // namespace demo
