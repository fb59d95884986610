#include <tabula/builder.hpp>

#include "change/blueprint.hpp"

namespace tabula {

Builder::Builder() : state_(std::make_unique<detail::Blueprint>()) {}

Builder::~Builder() = default;

Builder& Builder::from(Entity original) {
    state_->copy(original);
    return *this;
}

Builder& Builder::from(std::string_view prefab) {
    state_->copy(prefab);
    return *this;
}

Builder& Builder::local() {
    state_->make_local();
    return *this;
}

void Builder::push(detail::TypedRow row) { state_->add(row); }

Builder& Builder::add(std::string_view table, std::span<const Cell> cells) {
    state_->add(table, cells);
    return *this;
}

}  // namespace tabula
