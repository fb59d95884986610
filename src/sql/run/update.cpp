// UPDATE. A plain one writes its rows in batches, and one with OR IGNORE or OR REPLACE goes row by row.
#include "rules/mutation.hpp"
#include "sql/run/change_program.hpp"
#include "sql/run/row_writer.hpp"
#include "storage/slot_map.hpp"

namespace tabula::detail {
namespace {

class UpdateProgram final : public ChangeProgram {
public:
    using ChangeProgram::ChangeProgram;

private:
    Status bind() override {
        const auto& parsed = std::get<ParsedUpdate>(parsed_.body);
        TABULA_TRY(bind_target(parsed));
        TABULA_LET(named, columns_named(*table_, parsed.columns, false));
        updated_ = named;
        TABULA_TRY(bind_returning(parsed));
        return bind_main(*parsed.rows);
    }

    Status change() override {
        const bool may_repeat = query_->sources.size() > 1;
        seen_.clear();
        slots_.clear();
        const std::size_t since = session_.live->journal.size();
        Status drafted;
        const auto draft = [&](Columns batch) {
            const std::size_t first = returns_rows() ? slots_.size() : 0;
            slots_.resize(first + batch.size);
            list_slots(batch, slots_.data() + first);
            count_changed(batch.size);
            drafted = draft_cells(*session_.live, *table_, std::span(slots_).subspan(first), updated_,
                                  batch.vectors.subspan(1));
            return !failed(drafted) && log_fits();
        };
        TABULA_TRY(run_query([&](Columns batch) {
            return may_repeat ? firsts_.emit(batch, unseen(batch), draft) : draft(batch);
        }));
        TABULA_TRY(std::move(drafted));
        session_.live->journal.install_drafts(since);
        for (std::size_t i = 0; returns_rows() && i < slots_.size(); ++i) give_back(slots_[i]);
        return context_.status();
    }

    void list_slots(Columns batch, std::uint32_t* slots) const {
        if (table_->schema().singleton) {
            std::fill_n(slots, batch.size, singleton_slot);
            return;
        }
        in_blocks(batch.size, [=, keys = batch.vectors[0]->cells()](std::size_t i) {
            slots[i] = static_cast<std::uint32_t>(keys[i].large) - 1;
        });
    }

    /// A row that joins with several takes the first.
    Selection unseen(Columns batch) {
        fit(batch_slots_, batch.size);
        list_slots(batch, batch_slots_.data());
        picked_.resize(batch.size);
        std::uint16_t* const picked = picked_.data();
        unsigned count = 0;
        std::uint16_t row = 0;
        std::uint32_t page = no_page;
        bool* seen = nullptr;
        for (const std::uint32_t slot : batch_slots_) {
            if (std::exchange(page, page_of(slot)) != page_of(slot)) seen = &seen_[page * page_slots];
            picked[count] = row++;
            count += std::exchange(seen[offset_of(slot)], true) ? 0U : 1U;
        }
        return {count, picked};
    }

    std::vector<const Column*> updated_;
    SlotList slots_;
    SlotList batch_slots_;
    SlotMap<bool> seen_;
    std::vector<std::uint16_t> picked_;
    RowEmitter firsts_;
};

class UpdateOrProgram final : public RowByRowProgram {
public:
    using RowByRowProgram::RowByRowProgram;

private:
    const ParsedUpdate& parsed() const { return std::get<ParsedUpdate>(parsed_.body); }
    bool ignores() const { return parsed().on_conflict == OnConflict::ignore; }

    Status bind() override {
        TABULA_TRY(bind_target(parsed()));
        TABULA_TRY(check_copyable(table_->schema()));
        TABULA_LET(named, columns_named(*table_, parsed().columns, false));
        updated_ = named;
        for (const auto& index : indexes_of(*table_)) {
            if (index->spec.unique) uniques_.push_back(index.get());
        }
        TABULA_TRY(bind_main(*parsed().rows));
        binder_.set_changing(nullptr);  // a row that is replaced may take rows of any table with it
        return bind_returning(parsed());
    }

    void preview(const Datum* values) override { is_done_[slot_of(values[0])] = false; }

    /// Returns false if the row is to be left as it is.
    Result<bool> write_cells(const Datum* values, std::byte* row) const {
        for (const Column* column : updated_) {
            Datum value = *values++;
            if (value.is_null() && !column->nullable) {
                if (ignores()) return false;
                value = Datum::of(column->default_value);
            }
            if (const Status written = write_cell(*column, row, value); !written)
                return within(table_->schema().name, written.error());
        }
        return true;
    }

    Status apply(const Datum* values) override {
        LiveStore& live = *session_.live;
        const std::uint32_t slot = slot_of(values[0]);
        if (table_->find(slot) == nullptr || std::exchange(is_done_[slot], true)) return {};
        const LooseRow row(table_->schema(), table_->find(slot));
        TABULA_LET(is_written, write_cells(values + 1, row.data()));
        if (!is_written || (ignores() && table_->rules != nullptr &&
                            !checker_.keeps_checks(*table_->rules, {table_, slot}, row.data())))
            return {};
        while (const std::optional<std::uint32_t> other = find_duplicate(uniques_, row.data(), slot)) {
            if (ignores()) return {};
            TABULA_TRY(remove(live, *table_, live.keys->entity(*other)));
            if (table_->find(slot) == nullptr) return {};
        }
        // Only these cells, since a cascade may just have changed others. Its own scope has references follow
        // it.
        TABULA_TRY(live.journal.atomically([&] {
            live.journal.remember(*table_, slot);
            for (const Column* column : updated_)
                column->ops->assign(table_->find(slot) + column->offset, row.data() + column->offset);
            live.journal.written(*table_, slot);
            return Status();
        }));
        context_.note_write();
        count_changed(1);
        give_back(slot);
        return {};
    }

    std::vector<const Column*> updated_;
    std::vector<const Index*> uniques_;
    /// A row that joins with several takes the first.
    SlotMap<bool> is_done_;
    Checker checker_{session_.store.keys};
};

}  // namespace

ProgramPtr make_update_program(Session& session, const ParsedStatement& parsed) {
    if (std::get<ParsedUpdate>(parsed.body).on_conflict == OnConflict::abort)
        return std::make_unique<UpdateProgram>(session, parsed);
    return std::make_unique<UpdateOrProgram>(session, parsed);
}

}  // namespace tabula::detail
