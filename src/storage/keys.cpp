#include <tabula/detail/keys.hpp>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/text.hpp"
#include "storage/page_copy.hpp"

namespace tabula::detail {

namespace {

constexpr PageMask every_offset = [] {
    PageMask mask = {(1U << page_words) - 1, {}};
    std::ranges::fill(mask.bits, ~std::uint64_t{0});
    return mask;
}();
const KeyPage unused_page = {.residents = {}, .free = every_offset};

}  // namespace

struct Keys::Shapes {
    std::map<std::vector<std::string>, std::shared_ptr<Shape>> by_tables;
};

Keys::Range::Range(Allocator* allocator, std::uint32_t first_page)
    : end_page(first_page),
      shapes(std::make_unique<Shapes>()),
      headers(allocator, sizeof(KeyPage), 64),
      generations(allocator, sizeof(first_generations), 64) {}

Keys::Keys(Allocator* allocator, std::uint32_t max_pages)
    : max_pages_(max_pages), state_(allocator, 0), local_(allocator, first_local_page) {}

Keys::~Keys() {
    each_page([](KeyPage& keys) { keys.~KeyPage(); });
}

std::uint32_t Keys::max_pages(KeyRange range) const {
    // The last slot is the null key's, so local entities cannot have all that follow the state's.
    return range == KeyRange::state ? max_pages_ : std::min(max_pages_, first_local_page / 2);
}

std::size_t Keys::state_size() const {
    std::size_t size = size_;
    each_page_in(first_local_page, no_page, [&](const KeyPage& keys) { size -= keys.count; });
    return size;
}

Shape& Keys::shape(std::vector<std::string> tables, KeyRange range) {
    for (std::string& name : tables) name = lower(name);
    std::ranges::sort(tables);
    const auto [found, added] = this->range(range).shapes->by_tables.try_emplace(std::move(tables));
    if (added) found->second = std::make_shared<Shape>();
    Shape& shape = *found->second;
    if (added) {
        shape.tables = found->first;
        shape.range = range;
        for (const std::string& name : shape.tables) shape.hash = mix(shape.hash, name);
    }
    return shape;
}

void Keys::forget_unused_shapes() {
    std::unordered_set<const Shape*> used;
    each_page([&](const KeyPage& keys) { used.insert(keys.shape); });
    const auto is_unused = [&](const auto& entry) { return !used.contains(entry.second.get()); };
    std::erase_if(state_.shapes->by_tables, is_unused);
    std::erase_if(local_.shapes->by_tables, is_unused);
}

void Keys::forget_unused_pages() {
    std::uint32_t end = 0;
    each_state_page([&](KeyPage& keys) {
        const std::uint32_t index = keys.index;
        if (keys.count != 0 ||
            !std::equal(keys.generations, keys.generations + page_slots, first_generations)) {
            end = index + 1;
            return;
        }
        if (keys.owns_generations) state_.generations.give(own_generations(keys));
        keys.~KeyPage();
        state_.headers.give(std::exchange(pages_[index], nullptr));
        if (auto* const copy = copies_.find(index)) copy->reset();
        used_.erase(index);
    });
    for (; state_.end_page > end; --state_.end_page) vacant_.erase(state_.end_page - 1);
}

KeyPage* Keys::open_page(Shape& shape) {
    if (shape.open != nullptr) return shape.open;
    const std::uint32_t first = shape.range == KeyRange::state ? 0 : first_local_page;
    const std::uint32_t index = std::min(vacant_.next(first), range(shape.range).end_page);
    if (index - first >= max_pages(shape.range)) return nullptr;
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

void Keys::set_free_state(std::uint32_t slot, std::uint32_t state) {
    KeyPage& keys = make_page(page_of(slot));
    set_generation(keys, offset_of(slot), state & ~KeyPage::dead);
    keys.dirty = true;
    state != KeyPage::retired ? keys.free.add(offset_of(slot)) : keys.free.remove(offset_of(slot));
    const bool is_open = keys.free.words != 0;
    if (is_open) keys.lowest_free = keys.free.first();
    if (keys.shape != nullptr) {
        is_open ? reopen(keys) : close(keys);
    } else {
        is_open ? vacant_.insert(keys.index) : vacant_.erase(keys.index);
    }
}

void Keys::set_shape(KeyPage& keys, Shape& shape) {
    close(keys);
    assign(keys, shape);
    keys.dirty = true;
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
    if (keys.free.words != 0) find_free(keys);
    if (keys.count != 0) {
        assign(keys, shape);
    } else if (keys.free.words == 0) {
        vacant_.erase(index);
    }
}

void Keys::note_writes(KeyPage& keys) {
    if (!std::exchange(keys.dirty, false)) return;
    keys.hash = 0;
    if (auto* const copy = copies_.find(keys.index)) copy->reset();
}

std::weak_ptr<const KeyCopy>& Keys::copy_of(std::uint32_t index) { return copies_[index]; }

void Keys::overwrite(std::uint32_t index, const std::shared_ptr<const KeyCopy>& copy) {
    KeyPage& keys = make_page(index);
    const KeyPage& from = copy != nullptr ? copy->page : unused_page;
    Shape* kept = from.shape != nullptr && keys.shape != nullptr && keys.shape->tables == from.shape->tables
                      ? keys.shape
                      : nullptr;
    if (keys.shape != nullptr) close(keys);
    if (keys.owns_generations || from.owns_generations)
        std::copy_n(from.generations, page_slots, own_generations(keys));
    std::ranges::copy(from.alive, keys.alive);
    size_ = size_ - keys.count + from.count;
    keys.count = from.count;
    keys.free = from.free;
    keys.lowest_free = from.lowest_free;
    keys.shape = nullptr;
    keys.free.words != 0 ? vacant_.insert(index) : vacant_.erase(index);
    if (from.shape != nullptr) assign(keys, kept != nullptr ? *kept : shape(from.shape->tables));
    keys.dirty = false;
    keys.hash = copy != nullptr ? copy->hash.load(std::memory_order_relaxed) : 0;
    copy_of(index) = copy;
}

void Keys::swap_state(Keys& other) noexcept {
    const std::size_t ours = state_size();
    const std::size_t theirs = other.state_size();
    size_ = size_ - ours + theirs;
    other.size_ = other.size_ - theirs + ours;
    pages_.swap_state(other.pages_);
    copies_.swap_state(other.copies_);
    used_.swap_state(other.used_);
    vacant_.swap_state(other.vacant_);
    std::swap(state_.end_page, other.state_.end_page);
    std::swap(state_.shapes, other.state_.shapes);
    state_.headers.swap(other.state_.headers);
    state_.generations.swap(other.state_.generations);
}

std::uint32_t* Keys::own_generations(KeyPage& keys) {
    if (!keys.owns_generations) {
        auto* own = reinterpret_cast<std::uint32_t*>(range(range_of_page(keys.index)).generations.take());
        std::uninitialized_fill_n(own, page_slots, 0);
        keys.generations = own;
        keys.owns_generations = true;
        for (const KeyPage::Resident& resident : keys.residents) resident.page->generations = own;
    }
    return const_cast<std::uint32_t*>(keys.generations);
}

void Keys::set_generation(KeyPage& keys, unsigned offset, std::uint32_t generation) {
    if (keys.owns_generations || generation != 0) own_generations(keys)[offset] = generation;
}

KeyPage& Keys::make_page(std::uint32_t index) {
    Range& own = range(range_of_page(index));
    for (; own.end_page <= index; ++own.end_page) vacant_.insert(own.end_page);
    if (pages_[index] == nullptr) {
        auto* keys = ::new (own.headers.take()) KeyPage;
        keys->index = index;
        keys->free = every_offset;
        pages_[index] = keys;
        used_.insert(index);
    }
    return *pages_[index];
}

void Keys::assign(KeyPage& keys, Shape& shape) {
    keys.shape = &shape;
    vacant_.erase(keys.index);
    if (keys.free.words != 0) reopen(keys);
}

void Keys::find_free(KeyPage& keys) {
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
