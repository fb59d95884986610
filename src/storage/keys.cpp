#include <tabula/detail/keys.hpp>

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace tabula::detail {

struct Keys::Shapes {
    std::map<std::vector<std::string>, Shape> by_tables;
};

Keys::Keys(Allocator* allocator, std::uint32_t max_pages)
    : max_pages_(max_pages),
      shapes_(std::make_unique<Shapes>()),
      headers_(allocator, sizeof(KeyPage), 64),
      generations_(allocator, sizeof(first_generations), 64) {}

Keys::~Keys() {
    for (KeyPage* keys : pages_) {
        if (keys != nullptr) keys->~KeyPage();
    }
}

Shape& Keys::shape(std::vector<std::string> tables) {
    for (std::string& name : tables) name = lower(name);
    std::ranges::sort(tables);
    const auto [found, added] = shapes_->by_tables.try_emplace(std::move(tables));
    Shape& shape = found->second;
    if (added) {
        shape.tables = found->first;
        for (const std::string& name : shape.tables) shape.hash = mix(shape.hash, name);
    }
    return shape;
}

KeyPage* Keys::open_page(Shape& shape) {
    if (shape.open != nullptr) return shape.open;
    const std::uint32_t index = std::min(vacant_.next(0), page_count_);
    if (index >= max_pages_) return nullptr;
    KeyPage& keys = make_page(index);
    assign(keys, shape);
    return &keys;
}

std::uint32_t Keys::state(std::uint32_t slot) const {
    const KeyPage* keys = page(page_of(slot));
    return keys != nullptr ? keys->state(offset_of(slot)) : KeyPage::dead;
}

void Keys::take_at(Entity entity, Shape& shape) {
    KeyPage& keys = make_page(page_of(entity.slot()));
    if (keys.shape == nullptr) assign(keys, shape);
    keys.free.add(offset_of(entity.slot()));  // an undone destroy may have retired the slot
    set_generation(keys, offset_of(entity.slot()), entity.generation());
    occupy(keys, offset_of(entity.slot()));
    find_free(keys);
}

void Keys::release(KeyPage& keys, unsigned offset, std::uint32_t state) {
    set_generation(keys, offset, state & ~KeyPage::dead);
    keys.alive[offset / 64] &= ~(std::uint64_t{1} << (offset % 64));
    keys.dirty = true;
    full_[keys.index] = nullptr;
    --size_;
    if (state != KeyPage::retired) {
        if (keys.free.words == 0) reopen(keys);
        keys.lowest_free = keys.free.words == 0 ? offset : std::min(keys.lowest_free, offset);
        keys.free.add(offset);
    }
    if (--keys.count == 0) {
        close(keys);
        keys.shape = nullptr;
        if (keys.free.words != 0) vacant_.insert(keys.index);
    }
}

void Keys::restore_page(std::uint32_t index, const std::uint32_t* states, Shape& shape) {
    KeyPage& keys = make_page(index);
    for (unsigned offset = 0; offset < page_slots; ++offset) {
        set_generation(keys, offset, states[offset] & ~KeyPage::dead);
        const bool alive = states[offset] < KeyPage::dead;
        if (alive || states[offset] == KeyPage::retired) keys.free.remove(offset);
        if (!alive) continue;
        keys.alive[offset / 64] |= std::uint64_t{1} << (offset % 64);
        ++keys.count;
    }
    size_ += keys.count;
    if (keys.count == page_slots) full_[index] = keys.generations;
    if (keys.free.words != 0) find_free(keys);
    if (keys.count != 0) {
        assign(keys, shape);
    } else if (keys.free.words == 0) {
        vacant_.erase(index);
    }
}

void Keys::swap(Keys& other) noexcept {
    std::swap(pages_, other.pages_);
    std::swap(full_, other.full_);
    std::swap(page_count_, other.page_count_);
    std::swap(size_, other.size_);
    std::swap(vacant_, other.vacant_);
    std::swap(shapes_, other.shapes_);
    headers_.swap(other.headers_);
    generations_.swap(other.generations_);
}

void Keys::set_generation(KeyPage& keys, unsigned offset, std::uint32_t generation) {
    if (!keys.owns_generations) {
        if (generation == 0) return;
        auto* own = reinterpret_cast<std::uint32_t*>(generations_.take());
        std::uninitialized_fill_n(own, page_slots, 0);
        keys.generations = own;
        keys.owns_generations = true;
        for (const KeyPage::Resident& resident : keys.residents) resident.page->generations = own;
    }
    const_cast<std::uint32_t*>(keys.generations)[offset] = generation;
}

KeyPage& Keys::make_page(std::uint32_t index) {
    for (; page_count_ <= index; ++page_count_) {
        pages_.push_back(nullptr);
        full_.push_back(nullptr);
        vacant_.insert(page_count_);
    }
    if (pages_[index] == nullptr) {
        auto* keys = ::new (headers_.take()) KeyPage;
        keys->index = index;
        keys->free.words = (1U << page_words) - 1;
        std::ranges::fill(keys->free.bits, ~std::uint64_t{0});
        pages_[index] = keys;
    }
    return *pages_[index];
}

void Keys::assign(KeyPage& keys, Shape& shape) {
    keys.shape = &shape;
    vacant_.erase(keys.index);
    if (keys.free.words != 0) reopen(keys);
}

void Keys::find_free(KeyPage& keys) {
    if (keys.count == page_slots) full_[keys.index] = keys.generations;
    if (keys.free.words == 0) return close(keys);
    keys.lowest_free = keys.free.first();
}

void Keys::close(KeyPage& keys) {
    Shape& shape = *keys.shape;
    shape.open_pages.erase(keys.index);
    if (shape.open == &keys) shape.open = page(shape.open_pages.next(keys.index));
}

void Keys::reopen(KeyPage& keys) {
    Shape& shape = *keys.shape;
    shape.open_pages.insert(keys.index);
    if (shape.open == nullptr || keys.index < shape.open->index) shape.open = &keys;
}

}  // namespace tabula::detail
