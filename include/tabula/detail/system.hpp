// Turns a function's parameter types into what a system needs, and into its arguments.
#pragma once

#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <tabula/events.hpp>

namespace tabula::detail {

struct Needs {
    struct Use {
        const RowType* type;
        bool writes;
        bool excluded = false;
    };
    std::vector<Use> tables;
    /// Whether it may use anything.
    bool alone = false;
};

/// A system or a run condition.
class System {
public:
    System() = default;
    System(const System&) = delete;
    System& operator=(const System&) = delete;
    virtual ~System() = default;
    /// Call it once, before the others.
    virtual void join(World& world, const std::string& name) = 0;
    virtual void add_needs(Needs& needs) const = 0;
    /// A condition sets `verdict`.
    virtual Status run(World& world, bool& verdict) = 0;
};

/// Makes one argument, and lives as long as its system. `ready` says whether it can be made this frame.
template <class T> struct Parameter {
    static constexpr bool valid = false;
};

struct AlwaysReady {
    static constexpr bool valid = true;
    static Status ready(World& /*world*/) { return {}; }
};

template <class... Terms> struct Parameter<Query<Terms...>> : AlwaysReady {
    static void add_needs(Needs& needs) {
        (needs.tables.push_back({&row_type<typename TermOf<Terms>::Row>, TermOf<Terms>::writes,
                                 TermOf<Terms>::role == Role::excluded}),
         ...);
    }
    static Query<Terms...> get(World& world) { return world.query<Terms...>(); }
};
template <class... Terms> struct Parameter<const Query<Terms...>&> : Parameter<Query<Terms...>> {};

template <class Row> struct Parameter<Changes<Row>&> : AlwaysReady {
    static void add_needs(Needs& needs) { needs.tables.push_back({&row_type<Row>, false}); }
    Changes<Row>& get(World& world) { return changes ? *changes : changes.emplace(world); }
    std::optional<Changes<Row>> changes;
};

/// Reading moves the reader's place in the queue, so both ends count as writing it.
template <class E> struct EventParameter : AlwaysReady {
    static void add_needs(Needs& needs) { needs.tables.push_back({&row_type<EventQueue<E>>, true}); }
};

template <class E> struct Parameter<EventSender<E>> : EventParameter<E> {
    static EventSender<E> get(World& world) { return EventSender<E>(world); }
};
template <class E> struct Parameter<const EventSender<E>&> : Parameter<EventSender<E>> {};

template <class E> struct Parameter<EventReader<E>&> : EventParameter<E> {
    void join(World& world, const std::string& name) { reader.emplace(world, name); }
    EventReader<E>& get(World& /*world*/) { return *reader; }
    std::optional<EventReader<E>> reader;
};

template <> struct Parameter<World&> : AlwaysReady {
    static void add_needs(Needs& needs) { needs.alone = true; }
    static World& get(World& world) { return world; }
};
template <> struct Parameter<const World&> : Parameter<World&> {};
template <> struct Parameter<Commands&> : Parameter<World&> {
    static Commands& get(World& world) { return world.commands(); }
};

/// Holds a singleton's row for as long as the system runs.
class HeldSingleton {
public:
    TABULA_API HeldSingleton(World& world, const RowType& type, bool writes);
    /// Defines the singleton, and fails if it has no row.
    TABULA_API static Status ready(World& world, const RowType& type);

protected:
    void* row_;

private:
    Term term_;
    LoopLock reading_;
};

template <class T>
    requires SingletonRow<std::remove_const_t<T>>
struct Parameter<T&> {
    struct Held : HeldSingleton {
        using HeldSingleton::HeldSingleton;
        operator T&() const { return *static_cast<T*>(row_); }
    };
    static constexpr bool valid = true;
    static constexpr const RowType& type = row_type<std::remove_const_t<T>>;
    static void add_needs(Needs& needs) { needs.tables.push_back({&type, !std::is_const_v<T>}); }
    static Status ready(World& world) { return HeldSingleton::ready(world, type); }
    static Held get(World& world) { return {world, type, !std::is_const_v<T>}; }
};

template <class Fn, class Returned, class... Params> class SystemOf final : public System {
public:
    explicit SystemOf(Fn fn) : fn_(std::move(fn)) {}

    void join([[maybe_unused]] World& world, [[maybe_unused]] const std::string& name) override {
        [[maybe_unused]] const auto join_one = [&]([[maybe_unused]] auto& parameter) {
            if constexpr (requires { parameter.join(world, name); }) parameter.join(world, name);
        };
        std::apply([&](auto&... parameters) { (join_one(parameters), ...); }, parameters_);
    }

    void add_needs(Needs& needs) const override {
        // With no parameters it must work through what it captured, which could be anything.
        needs.alone = needs.alone || sizeof...(Params) == 0;
        (Parameter<Params>::add_needs(needs), ...);
    }

    Status run([[maybe_unused]] World& world, [[maybe_unused]] bool& verdict) override {
        Status status;
        if ((failed(status = Parameter<Params>::ready(world)) || ...)) return status;
        const auto call = [&](Parameter<Params>&... parameters) { return fn_(parameters.get(world)...); };
        if constexpr (std::is_void_v<Returned>) {
            std::apply(call, parameters_);
        } else if constexpr (std::is_same_v<Returned, bool>) {
            verdict = std::apply(call, parameters_);
        } else {
            status = std::apply(call, parameters_);
        }
        return status;
    }

private:
    Fn fn_;
    std::tuple<Parameter<Params>...> parameters_;
};

/// What a function can serve as. It is apart from `SystemOf` so that a mistake gives one error: clang
/// compiles a class's virtual functions as soon as it looks into the class.
template <class Returned, class... Params> struct Signature {
    static constexpr bool has_parameters = (Parameter<Params>::valid && ...);
    static constexpr bool is_system =
        has_parameters && (std::is_void_v<Returned> || std::is_same_v<Returned, Status>);
    static constexpr bool is_condition = has_parameters && std::is_same_v<Returned, bool>;

    template <class Fn> static std::unique_ptr<System> make_system(Fn fn) {
        return std::make_unique<SystemOf<Fn, Returned, Params...>>(std::move(fn));
    }
};

template <class R, class... Ps> Signature<R, Ps...> signature_of(R (*)(Ps...));
template <class R, class C, class... Ps> Signature<R, Ps...> signature_of(R (C::*)(Ps...));
template <class R, class C, class... Ps> Signature<R, Ps...> signature_of(R (C::*)(Ps...) const);

/// Returns void if `Fn` has no single plain signature.
template <class Fn> auto signature() {
    if constexpr (requires { signature_of(&Fn::operator()); }) {
        return decltype(signature_of(&Fn::operator())){};
    } else if constexpr (requires(Fn fn) { signature_of(fn); }) {
        return decltype(signature_of(std::declval<Fn>())){};
    }
}

}  // namespace tabula::detail
