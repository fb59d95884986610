#include <tabula/builder.hpp>

#include "world/blueprint.hpp"

namespace tabula {

Builder::Builder() : state_(std::make_unique<detail::Blueprint>()) {}

Builder::~Builder() = default;

Builder& Builder::from(Entity original) { return state_->copy(original), *this; }

Builder& Builder::from(std::string_view prefab) { return state_->copy(prefab), *this; }

void Builder::push(detail::TypedRow row) { state_->add(row); }

Builder& Builder::add(std::string_view table, std::span<const Cell> cells) {
    return state_->add(table, cells), *this;
}

}  // namespace tabula
