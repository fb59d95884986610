// Turns a function's parameter types into the arguments of a system.
#pragma once

#include <type_traits>
#include <utility>

#include <tabula/world.hpp>

namespace tabula::detail {

class System {
public:
    System() = default;
    System(const System&) = delete;
    System& operator=(const System&) = delete;
    virtual ~System() = default;
    virtual Status run(World& world) = 0;

    bool takes_commands = false;
};

/// Makes one argument. `ready` says whether it can be made this frame.
template <class T> struct Parameter {
    static constexpr bool valid = false;
};

struct AlwaysReady {
    static constexpr bool valid = true;
    static Status ready(World& /*world*/) { return {}; }
};

template <class... Terms> struct Parameter<Query<Terms...>> : AlwaysReady {
    static Query<Terms...> get(World& world) { return world.query<Terms...>(); }
};
template <class... Terms> struct Parameter<const Query<Terms...>&> : Parameter<Query<Terms...>> {};

template <> struct Parameter<Commands&> : AlwaysReady {
    static Commands& get(World& world) { return world.commands(); }
};
template <> struct Parameter<World&> : AlwaysReady {
    static World& get(World& world) { return world; }
};
template <> struct Parameter<const World&> : Parameter<World&> {};

/// Holds a singleton's row for as long as the system runs.
class HeldSingleton {
public:
    HeldSingleton(World& world, const RowType& type, bool writes);
    /// Defines the singleton, and fails if it has no row.
    static Status ready(World& world, const RowType& type);

protected:
    void* row_;

private:
    Term term_;
    Reading reading_;
};

template <class T>
    requires SingletonRow<std::remove_const_t<T>>
struct Parameter<T&> {
    struct Held : HeldSingleton {
        using HeldSingleton::HeldSingleton;
        operator T&() const { return *static_cast<T*>(row_); }
    };
    static constexpr bool valid = true;
    static Status ready(World& world) {
        return HeldSingleton::ready(world, row_type<std::remove_const_t<T>>);
    }
    static Held get(World& world) { return {world, row_type<std::remove_const_t<T>>, !std::is_const_v<T>}; }
};

template <class Fn, class Returned, class... Params> class SystemOf final : public System {
public:
    static constexpr bool valid =
        (Parameter<Params>::valid && ...) && (std::is_void_v<Returned> || std::is_same_v<Returned, Status>);

    explicit SystemOf(Fn fn) : fn_(std::move(fn)) {
        takes_commands = ((std::is_same_v<Params, Commands&> || std::is_same_v<Params, World&>) || ...);
    }

    Status run([[maybe_unused]] World& world) override {
        Status status;
        if constexpr (valid) {
            if ((failed(status = Parameter<Params>::ready(world)) || ...)) return status;
            if constexpr (std::is_void_v<Returned>) {
                fn_(Parameter<Params>::get(world)...);
            } else {
                status = fn_(Parameter<Params>::get(world)...);
            }
        }
        return status;
    }

private:
    Fn fn_;
};

template <class Fn, class R, class... Ps> SystemOf<Fn, R, Ps...>* system_for(R (*)(Ps...));
template <class Fn, class R, class C, class... Ps> SystemOf<Fn, R, Ps...>* system_for(R (C::*)(Ps...));
template <class Fn, class R, class C, class... Ps> SystemOf<Fn, R, Ps...>* system_for(R (C::*)(Ps...) const);

/// Void if `Fn` has no single plain signature.
template <class Fn> auto system_type() {
    if constexpr (requires { system_for<Fn>(&Fn::operator()); }) {
        return std::type_identity<std::remove_pointer_t<decltype(system_for<Fn>(&Fn::operator()))>>{};
    } else if constexpr (requires(Fn fn) { system_for<Fn>(fn); }) {
        return std::type_identity<std::remove_pointer_t<decltype(system_for<Fn>(std::declval<Fn>()))>>{};
    } else {
        return std::type_identity<void>{};
    }
}

}  // namespace tabula::detail
