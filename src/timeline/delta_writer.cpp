// Makes a delta by comparing the pages that two snapshots do not share.
#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"
#include "storage/checksum.hpp"
#include "timeline/delta_format.hpp"
#include "timeline/timeline.hpp"

namespace tabula {
namespace detail {
namespace {

std::uint32_t state_in(const KeyCopy* keys, unsigned offset) {
    return keys != nullptr ? keys->page.state(offset) : KeyPage::dead;
}

const Shape* shape_in(const KeyCopy* keys) { return keys != nullptr ? keys->page.shape : nullptr; }

/// Writes the shapes and then the pages of keys.
class KeyWriter {
public:
    void run(const FrozenStore& before, const FrozenStore& after, WireWriter& out) {
        each_different_key_page(
            before, after,
            [&](std::uint32_t index, const KeyCopy* old, const KeyCopy* now) { add_page(index, old, now); });
        out.number(shapes_.size());
        for (const Shape* shape : shapes_) {
            out.number(shape->tables.size());
            for (const std::string& table : shape->tables) out.text(table);
        }
        out.append(pages_.bytes);
        out.number(0);
    }

private:
    void add_page(std::uint32_t index, const KeyCopy* before, const KeyCopy* after) {
        PageMask changed = {};
        for (unsigned offset = 0; offset < page_slots; ++offset) {
            if (state_in(before, offset) != state_in(after, offset)) changed.add(offset);
        }
        const Shape* const shape = shape_in(after);
        // With the same keys, both pages have a shape or neither has.
        if (changed.words == 0 && (shape == nullptr || shape->tables == shape_in(before)->tables)) return;
        pages_.number(1 + index - std::exchange(next_page_, index + 1));
        pages_.number(shape != nullptr ? number_of(*shape) : 0);
        pages_.number(changed.count());
        changed.each([&, next = 0U](unsigned offset) mutable {
            pages_.number(offset - std::exchange(next, offset + 1));
            pages_.number(std::rotl(state_in(after, offset), 1));
        });
    }

    /// From 1.
    std::size_t number_of(const Shape& shape) {
        const auto [known, is_new] = numbers_.try_emplace(shape.tables, shapes_.size() + 1);
        if (is_new) shapes_.push_back(&shape);
        return known->second;
    }

    std::vector<const Shape*> shapes_;
    std::map<std::vector<std::string>, std::size_t> numbers_;
    WireWriter pages_;
    std::uint32_t next_page_ = 0;
};

/// Writes one table's section, unless it has not changed.
class SectionWriter {
public:
    SectionWriter(const FrozenTable& table, const FrozenStore& after, WireWriter& out)
        : table_(table), after_(after), out_(out) {}

    Status run(const FrozenTable& before) {
        each_difference(before, table_,
                        [&](Entity entity, const std::byte* old_row, const std::byte* new_row) {
                            if (!failed(status_)) add(entity, old_row, new_row);
                        });
        if (is_begun_) out_.number(0);
        if (is_begun_ && !failed(status_))
            status_ = check_constructible(*table_.schema);  // or none could read it
        return failed(status_) ? within(table_.schema->name, status_.error()) : Status();
    }

private:
    void add(Entity entity, const std::byte* old_row, const std::byte* new_row) {
        if (!format_) format_.emplace(*table_.schema);
        if (new_row == nullptr) {
            // The rows of an entity that has ended go with it.
            const KeyCopy* keys = after_.key_page(page_of(entity.slot())).get();
            if (!entity || (keys != nullptr && keys->page.holds(entity)))
                begin_record(entity, RowRecord::remove);
        } else if (old_row == nullptr) {
            begin_record(entity, RowRecord::insert);
            for (const Column* column : format_->columns) add_cell(*column, new_row);
        } else {
            add_update(entity, old_row, new_row);
        }
    }

    void add_update(Entity entity, const std::byte* old_row, const std::byte* new_row) {
        const std::vector<const Column*>& columns = format_->columns;
        changed_.clear();
        for (std::size_t i = 0; i < columns.size(); ++i) {
            if (!same_cell(*columns[i], old_row, new_row)) changed_.push_back(i);
        }
        if (changed_.empty()) return;
        if (changed_ == last_changed_) {
            begin_record(entity, RowRecord::update_same_columns);
        } else {
            begin_record(entity, RowRecord::update);
            const std::size_t mask = out_.bytes.size();
            out_.bytes.resize(mask + (columns.size() + 7) / 8);
            for (const std::size_t i : changed_) out_.bytes[mask + i / 8] |= std::byte{1} << (i % 8);
            last_changed_ = changed_;
        }
        for (const std::size_t i : changed_) add_cell(*columns[i], new_row);
    }

    void begin_record(Entity entity, RowRecord kind) {
        if (!std::exchange(is_begun_, true)) {
            out_.text(table_.schema->name);
            out_.fixed(format_->hash, 8);
        }
        const std::uint32_t slot = entity ? entity.slot() : singleton_slot;
        const std::uint64_t gap = slot - std::exchange(next_slot_, slot + 1);
        out_.number(1 + (gap << 2 | static_cast<std::uint64_t>(kind)));
    }

    void add_cell(const Column& column, const std::byte* row) {
        if (is_copied_whole(column)) {
            out_.append({row + column.offset, column.ops->size});
        } else {
            text_.reset();
            const Datum value = read_raw(column, row, text_);
            write_delta_cell(out_, column, value);
            if (column.kind() == TypeKind::nested && !value.is_null() && !failed(status_))
                status_ = check_json_limits(value.view());
        }
        if (out_.bytes.size() > max_delta_size - 16 && !failed(status_))
            status_ = fail(ErrorCode::limit, "a delta has at most {} bytes", max_delta_size);
    }

    const FrozenTable& table_;
    const FrozenStore& after_;
    WireWriter& out_;
    std::optional<DeltaColumns> format_;
    bool is_begun_ = false;
    std::uint32_t next_slot_ = 0;
    /// Places among the format's columns.
    std::vector<std::size_t> changed_;
    std::vector<std::size_t> last_changed_;
    Arena text_;
    Status status_;
};

Result<Bytes> write_delta(const Snapshot& before, const Snapshot& after) {
    const SnapshotState& old = state_of(before);
    const SnapshotState& now = state_of(after);
    if (now.unfinished != nullptr)
        return fail(ErrorCode::invalid, "the second snapshot is no use: {}", now.unfinished);
    for (const FrozenTable& table : old.store.tables) {
        const FrozenTable* later = now.store.find(table.schema->name);
        if (table.schema->is_lasting() && (later == nullptr || !later->schema->has_layout_of(*table.schema)))
            return fail(ErrorCode::mismatch, "table {} was altered or dropped in between",
                        quote(table.schema->name));
    }
    WireWriter out;
    write_delta_header(out,
                       {old.is_empty() ? std::nullopt : std::optional(before.checksum()), after.checksum()},
                       content_hash(now.store));
    KeyWriter().run(old.store, now.store, out);
    const FrozenTable none;
    for (const FrozenTable& table : now.store.tables) {
        const FrozenTable* earlier = old.store.find(table.schema->name);
        if (table.schema->is_lasting())
            TABULA_TRY(SectionWriter(table, now.store, out).run(earlier != nullptr ? *earlier : none));
    }
    seal_delta(out);
    return std::move(out.bytes);
}

}  // namespace
}  // namespace detail

Result<Bytes> make_delta(const Snapshot& before, const Snapshot& after) {
    Result<Bytes> delta = detail::write_delta(before, after);
    return delta ? std::move(delta) : detail::within("cannot make a delta", delta.error());
}

}  // namespace tabula
