#include "timeline/delta_body.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/simd.hpp"
#include "storage/differences.hpp"

namespace tabula::detail {
namespace {

std::uint32_t state_in(const KeyCopy* keys, unsigned offset) {
    return keys != nullptr ? keys->page.state(offset) : KeyPage::dead;
}

const Shape* shape_in(const KeyCopy* keys) { return keys != nullptr ? keys->page.shape : nullptr; }

PageMask changed_slots(const KeyCopy* before, const KeyCopy* after) {
    static const KeyPage unused;
    const KeyPage& old = before != nullptr ? before->page : unused;
    const KeyPage& now = after != nullptr ? after->page : unused;
    PageMask changed = PageMask::from_words([&](unsigned word) { return old.alive[word] ^ now.alive[word]; });
    each_other_generation(old.generations, now.generations, [&](unsigned offset) { changed.add(offset); });
    return changed;
}

/// Writes the shapes and then the pages of keys.
class KeyWriter {
public:
    explicit KeyWriter(std::vector<Entity>* touched) : touched_(touched) {}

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
        const PageMask changed = changed_slots(before, after);
        const Shape* const shape = shape_in(after);
        // With the same keys, both pages have a shape or neither has.
        if (changed.words == 0 && (shape == nullptr || shape->tables == shape_in(before)->tables)) return;
        pages_.number(1 + index - std::exchange(next_page_, index + 1));
        pages_.number(shape != nullptr ? number_of(*shape) : 0);
        pages_.number(changed.count());
        changed.each([&, next = 0U](unsigned offset) mutable {
            pages_.number(offset - std::exchange(next, offset + 1));
            pages_.number(std::rotl(state_in(after, offset), 1));
            for (const std::uint32_t state : {state_in(before, offset), state_in(after, offset)}) {
                if (touched_ != nullptr && state < KeyPage::dead)
                    touched_->emplace_back(index * page_slots + offset, state);
            }
        });
    }

    /// From 1.
    std::size_t number_of(const Shape& shape) {
        const auto [known, is_new] = numbers_.try_emplace(shape.tables, shapes_.size() + 1);
        if (is_new) shapes_.push_back(&shape);
        return known->second;
    }

    std::vector<Entity>* touched_;
    std::vector<const Shape*> shapes_;
    std::map<std::vector<std::string>, std::size_t> numbers_;
    WireWriter pages_;
    std::uint32_t next_page_ = 0;
};

/// A bit for each of the first 64 cells, which says that it differs.
TABULA_INLINE std::uint64_t changed_cells(std::span<const DeltaColumns::Cell> cells, const std::byte* old_row,
                                          const std::byte* new_row) {
    std::uint64_t changed = 0;
    for (std::size_t i = std::min<std::size_t>(cells.size(), 64); i-- != 0;) {
        const std::byte* const a = old_row + cells[i].offset;
        const std::byte* const b = new_row + cells[i].offset;
        const bool is_same =
            cells[i].is_word ? load<std::uint32_t>(a) == load<std::uint32_t>(b) : cells[i].ops->same(a, b);
        changed = changed << 1 | (is_same ? 0U : 1U);
    }
    return changed;
}

class RecordWriter {
public:
    RecordWriter(const FrozenStore& keys, const DeltaColumns& format, WireWriter& out,
                 std::vector<Entity>* touched)
        : after_(keys), format_(format), out_(out), touched_(touched) {}

    Status run(const FrozenTable& before, const FrozenTable& after) {
        const std::size_t start = out_.bytes.size();
        each_difference(before, after,
                        [&](Entity entity, const std::byte* old_row, const std::byte* new_row) {
                            if (failed(status_)) return;
                            if (old_row == nullptr || new_row == nullptr) {
                                add_or_remove(entity, new_row);
                            } else {
                                add_if_changed(entity, old_row, new_row);
                            }
                        });
        write_repeats();
        if (out_.bytes.size() != start) out_.number(0);
        return std::move(status_);
    }

private:
    TABULA_NOINLINE void add_or_remove(Entity entity, const std::byte* new_row) {
        if (new_row == nullptr) {
            // The rows of an entity that has ended go with it.
            const KeyCopy* keys = after_.key_page(page_of(entity.slot())).get();
            if (!entity || (keys != nullptr && keys->page.holds(entity)))
                begin_record(entity, RowRecord::remove);
        } else {
            begin_record(entity, RowRecord::insert);
            for (const Column* column : format_.columns) add_cell(*column, new_row);
        }
    }

    void add_if_changed(Entity entity, const std::byte* old_row, const std::byte* new_row) {
        const std::uint64_t changed = changed_cells(format_.cells, old_row, new_row);
        // A wider table may still have changed in a later cell.
        if (changed == 0 && format_.cells.size() <= 64) return;
        if (repeatable_ == changed && try_repeat(entity, new_row)) return;
        add_update(entity, changed, old_row, new_row);
    }

    /// A loop changes the same few numbers in row after row. Such records are gathered here, since growing
    /// the output takes longer than making one.
    bool try_repeat(Entity entity, const std::byte* row) {
        constexpr std::size_t longest = 1 + 64 * sizeof(std::uint32_t);
        static_assert(longest <= sizeof(repeats_));
        const std::uint64_t head = head_of(entity, RowRecord::update_same_columns);
        if (head > WireWriter::largest_in_one_byte) return false;
        if (repeats_size_ + longest > repeats_.size()) write_repeats();
        note_record(entity);
        std::byte* end = &repeats_[repeats_size_];
        *end++ = static_cast<std::byte>(head);
        each_bit(*repeatable_, [&, cells = format_.cells.data()](unsigned bit) {
            std::memcpy(end, row + cells[bit].offset, sizeof(std::uint32_t));
            end += sizeof(std::uint32_t);
        });
        repeats_size_ = static_cast<std::size_t>(end - repeats_.data());
        return true;
    }

    void write_repeats() {
        const std::size_t size = std::exchange(repeats_size_, 0);
        if (size == 0 || failed(status_)) return;
        out_.append({repeats_.data(), size});
        check_size();
    }

    /// `first_changed` is for the first 64 cells.
    TABULA_NOINLINE void add_update(Entity entity, std::uint64_t first_changed, const std::byte* old_row,
                                    const std::byte* new_row) {
        std::uint64_t any = changed_[0] = first_changed;
        for (std::size_t word = 1; word < changed_.size(); ++word) {
            changed_[word] = changed_cells(std::span(format_.cells).subspan(word * 64), old_row, new_row);
            any |= changed_[word];
        }
        if (any == 0) return;
        const bool is_like_last = changed_ == last_changed_;
        begin_record(entity, is_like_last ? RowRecord::update_same_columns : RowRecord::update);
        if (!is_like_last) {
            for (std::size_t byte = 0; byte * 8 < format_.cells.size(); ++byte)
                out_.fixed(changed_[byte / 8] >> (byte % 8 * 8), 1);
            last_changed_ = changed_;
        }
        bool can_repeat = changed_.size() == 1;
        for (std::size_t word = 0; word < changed_.size(); ++word) {
            each_bit(changed_[word], [&](unsigned bit) {
                const Column& column = *format_.columns[word * 64 + bit];
                add_cell(column, new_row);
                can_repeat =
                    can_repeat && is_copied_whole(column) && column.ops->size == sizeof(std::uint32_t);
            });
        }
        repeatable_ = can_repeat ? std::optional(first_changed) : std::nullopt;
    }

    void begin_record(Entity entity, RowRecord kind) {
        write_repeats();
        out_.number(head_of(entity, kind));
        note_record(entity);
    }

    std::uint64_t head_of(Entity entity, RowRecord kind) const {
        const std::uint64_t gap = slot_of_row(entity) - next_slot_;
        return 1 + (gap << 2 | static_cast<std::uint64_t>(kind));
    }

    void note_record(Entity entity) {
        if (touched_ != nullptr && entity) touched_->push_back(entity);
        next_slot_ = slot_of_row(entity) + 1;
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
        check_size();
    }

    void check_size() {
        if (out_.bytes.size() > max_delta_size - 16 && !failed(status_))
            status_ = fail(ErrorCode::limit, "a delta has at most {} bytes", max_delta_size);
    }

    const FrozenStore& after_;
    const DeltaColumns& format_;
    WireWriter& out_;
    std::vector<Entity>* touched_;
    std::uint32_t next_slot_ = 0;
    /// A bit for each of the format's columns.
    std::vector<std::uint64_t> changed_ = std::vector<std::uint64_t>((format_.cells.size() + 63) / 64);
    std::vector<std::uint64_t> last_changed_ = changed_;
    /// The columns of the last update, if they are all numbers of four bytes that are copied whole.
    std::optional<std::uint64_t> repeatable_;
    std::array<std::byte, 1024> repeats_;
    std::size_t repeats_size_ = 0;
    Arena text_;
    Status status_;
};

Error too_many_slots() {
    return fail(ErrorCode::limit, "it has more slots than this world; raise WorldOptions::max_entities");
}

Result<std::vector<Shape*>> read_shapes(WireReader& in, Keys& keys) {
    const std::uint64_t count = in.number();
    if (count > keys.max_pages()) return too_many_slots();
    std::vector<Shape*> shapes;
    while (shapes.size() < count && !in.failed()) {
        const std::uint64_t size = in.number();
        if (size > max_tables) return malformed_at(in);
        std::vector<std::string> tables;
        while (tables.size() < size && !in.failed()) {
            const std::string_view name = in.text();
            if (name.size() > max_name_size ||
                name <= (tables.empty() ? "" : std::string_view(tables.back())))
                return malformed_at(in);
            tables.emplace_back(name);
        }
        shapes.push_back(&keys.shape(std::move(tables)));
    }
    return shapes;
}

Status read_slots(WireReader& in, std::uint32_t page, Shape* shape, SlotChange changed) {
    std::uint64_t offset = 0;
    for (std::uint64_t left = in.number(); left != 0; --left, ++offset) {
        const std::uint64_t gap = in.number();
        const std::uint64_t written = in.number();
        if (in.failed() || gap >= page_slots - offset || written > KeyPage::retired) return malformed_at(in);
        offset += gap;
        const std::uint32_t state = std::rotr(static_cast<std::uint32_t>(written), 1);
        if (state < KeyPage::dead && (shape == nullptr || state > Entity::max_generation))
            return malformed_at(in);
        TABULA_TRY(changed(page * page_slots + static_cast<unsigned>(offset), state, shape));
    }
    return {};
}

}  // namespace

void write_key_changes(const FrozenStore& before, const FrozenStore& after, WireWriter& out,
                       std::vector<Entity>* touched) {
    KeyWriter(touched).run(before, after, out);
}

Status write_records(const FrozenTable& before, const FrozenTable& after, const FrozenStore& keys,
                     const DeltaColumns& format, WireWriter& out, std::vector<Entity>* touched) {
    return RecordWriter(keys, format, out, touched).run(before, after);
}

Error malformed_at(const WireReader& in) {
    return fail(ErrorCode::corrupt, "it makes no sense at byte {}", in.position());
}

Status read_key_changes(WireReader& in, Keys& keys, SlotChange changed,
                        FunctionRef<void(std::uint32_t, Shape&)> shaped) {
    TABULA_LET(shapes, read_shapes(in, keys));
    for (std::uint64_t page = 0; const std::uint64_t step = in.number(); ++page) {
        if (step > keys.max_pages() - page) return too_many_slots();
        page += step - 1;
        const std::uint64_t number = in.number();
        if (number > shapes.size()) return malformed_at(in);
        Shape* const shape = number != 0 ? shapes[static_cast<std::size_t>(number - 1)] : nullptr;
        TABULA_TRY(read_slots(in, static_cast<std::uint32_t>(page), shape, changed));
        if (shape != nullptr) shaped(static_cast<std::uint32_t>(page), *shape);
    }
    return {};
}

void RecordReader::read_mask() {
    const std::span<const std::byte> mask = in_.take((format_.columns.size() + 7) / 8);
    masked_.clear();
    masked_size_ = 0;
    for (std::size_t i = 0; i < format_.columns.size() && !mask.empty(); ++i) {
        if ((mask[i / 8] >> (i % 8) & std::byte{1}) == std::byte{0}) continue;
        masked_.push_back(format_.columns[i]);
        const std::size_t size = fixed_size_of(*format_.columns[i]);
        masked_size_ = masked_size_ && size != 0 ? std::optional(*masked_size_ + size) : std::nullopt;
    }
}

Status RecordReader::read_cells(std::byte* row) {
    for (const Column* column : columns()) {
        if (is_copied_whole(*column)) {
            std::ranges::copy(in_.take(column->ops->size), row + column->offset);
        } else {
            TABULA_TRY(read_delta_cell(in_, *column, row));
        }
    }
    return {};
}

void RecordReader::skip_each_cell() {
    for (const Column* column : columns()) skip_delta_cell(in_, *column);
}

}  // namespace tabula::detail
