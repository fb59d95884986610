#pragma once

#include <memory>

#include <tabula/declare.hpp>
#include <tabula/detail/function_ref.hpp>

namespace tabula {

class World;

namespace detail {

struct HotState;
struct Schema;
struct TableLink;
TABULA_API HotState& hot_state_of(const World& world);

class ChangeReader {
public:
    TABULA_API ChangeReader(HotState& hot, const RowType& type);
    TABULA_API explicit ChangeReader(const TableLink& link);
    TABULA_API ChangeReader(ChangeReader&& other) noexcept;
    TABULA_API ChangeReader& operator=(ChangeReader&& other) noexcept;
    TABULA_API ~ChangeReader();

    TABULA_API void read(FunctionRef<void(Entity, const void*, const void*)> fn);
    TABULA_API void skip();
    /// During `read`, those of the rows that it gives.
    TABULA_API const Schema* schema_before() const;
    TABULA_API const Schema* schema_after() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace detail

/// Tells how a table or a singleton differs from when this reader last looked, whatever changed it. A new
/// reader has seen nothing, so its first look gives every row as inserted. It must not outlive its world.
template <class Row> class Changes {
    static_assert(detail::TableRow<Row> || detail::SingletonRow<Row>,
                  "Tabula: declare this type with TABULA_TABLE or TABULA_SINGLETON");
    static_assert(detail::declaration<Row>.name.lifetime != Lifetime::transient,
                  "Tabula: a transient table has no change feed; use on_insert and on_remove");

public:
    /// A system can take a `Changes<Row>&` as a parameter instead.
    explicit Changes(World& world) : reader_(detail::hot_state_of(world), detail::row_type<Row>) {}

    /// Calls `fn(Entity, const Row* before, const Row* after)` in slot order. `before` is null for a row that
    /// was inserted, and `after` for one that was deleted. Both are copies, so `fn` may change the world. If
    /// it throws, the next look gives the same changes again.
    template <class Fn> void each(Fn fn) {
        static_assert(std::is_invocable_v<Fn&, Entity, const Row*, const Row*>,
                      "Tabula: the callback must take an Entity and two const Row*");
        reader_.read([&](Entity entity, const void* before, const void* after) {
            fn(entity, static_cast<const Row*>(before), static_cast<const Row*>(after));
        });
    }
    /// Counts the changes so far as seen.
    void skip() { reader_.skip(); }

private:
    detail::ChangeReader reader_;
};

}  // namespace tabula
