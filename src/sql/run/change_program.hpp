// What INSERT, UPDATE, DELETE, SPAWN and DESTROY share. Each finds all its rows before it changes any, in one
// scope.
#pragma once

#include <algorithm>

#include "base/text.hpp"
#include "sql/run/program.hpp"

namespace tabula::detail {

class ChangeProgram : public Program {
public:
    using Program::Program;

protected:
    /// Runs inside the scope.
    virtual Status change() = 0;

    Result<Table*> table_named(const Name& name) {
        const Result<Table*> table = binder_.changeable_table(name);
        if (table) return *table;
        return at(name, table.error());
    }

    /// Null stands for the key, if that is allowed.
    Result<std::vector<const Column*>> columns_named(const Table& table, std::span<const Name> names,
                                                     bool allow_key) const {
        std::vector<const Column*> columns;
        for (const Name& name : names) {
            const bool is_key = same_name(name.text, key_column);
            if (is_key && !allow_key)
                return at(name, fail(ErrorCode::invalid, "a row's entity cannot be set here"));
            const Result<const Column*> column =
                is_key ? Result<const Column*>(nullptr) : table.schema().column(name.text);
            if (!column) return at(name, column.error());
            if (std::ranges::count(columns, *column) != 0)
                return at(name, fail(ErrorCode::invalid, "column {} is given twice", quote(name.text)));
            columns.push_back(*column);
        }
        return columns;
    }

    Status bind_target(const ParsedChange& change) {
        TABULA_LET(table, table_named(change.table));
        table_ = table;
        changed_rows_ = 0;
        return {};
    }

    Status bind_returning(const ParsedChange& change) {
        if (change.returning == nullptr) return {};
        TABULA_LET(returning, binder_.bind(*change.returning));
        returning_ = returning;
        columns_ = returning->columns;
        return {};
    }

    std::uint32_t slot_of(Datum key) const {
        return table_->schema().singleton ? singleton_slot : Entity::from_id(key.as.integer).slot();
    }

    /// A batch of one row of the table, and perhaps a loose one as the second source.
    Batch one_row(std::uint32_t slot, std::byte* second = nullptr) {
        rows_[0] = table_->find(slot);
        rows_[1] = second;
        key_ = table_->schema().singleton ? 0 : session_.store.keys.entity(slot).id();
        lanes_[0] = {rows_, &key_, true};
        lanes_[1] = {rows_ + 1, &key_, true};
        return {1, lanes_};
    }

    bool returns_rows() const { return returning_ != nullptr; }
    void give_back(std::uint32_t slot) {
        if (returns_rows()) results_.append(projection_(returning_->outputs, one_row(slot), {1}, context_));
    }

    Status execute(Sink sink) override {
        results_.clear();
        logged_ = session_.live->journal.bytes();
        if (changed_rows_) changed_rows_ = 0;
        TABULA_TRY(session_.transaction->run(
            [&] { return session_.live->journal.atomically([&] { return change(); }, true); }));
        emitter_.emit(results_.rows(), columns_.size(), sink);
        return {};
    }

    void count_changed(std::size_t rows) { changed_rows_ = changed_rows_.value_or(0) + rows; }

    /// The slot of a row that has one of this row's unique values, other than `own`.
    static std::optional<std::uint32_t> find_duplicate(std::span<const Index* const> uniques,
                                                       const std::byte* row,
                                                       std::optional<std::uint32_t> own = {}) {
        std::optional<std::uint32_t> found;
        for (const Index* index : uniques) {
            IndexValues room;
            index->each_equal(index->values_in(row, room), [&](std::uint32_t slot) {
                if (slot != own) found = slot;
                return !found;
            });
            if (found) break;
        }
        return found;
    }

    /// Whether the run can go on, with what it has logged.
    bool log_fits() { return context_.admit(session_.live->journal.bytes() - logged_); }

    Table* table_ = nullptr;
    RowBuffer results_{context_};
    Projection projection_;

private:
    const BoundQuery* returning_ = nullptr;
    std::size_t logged_ = 0;
    RowEmitter emitter_;
    std::byte* rows_[2] = {};
    std::int64_t key_ = 0;
    Lane lanes_[2];
};

class RowByRowProgram : public ChangeProgram {
public:
    using ChangeProgram::ChangeProgram;

protected:
    /// Changes the world for one row of the query.
    virtual Status apply(const Datum* row) = 0;
    /// Called for every row before any is applied.
    virtual void preview(const Datum* /*row*/) {}

private:
    Status change() override {
        found_.clear();
        if (query_ != nullptr) {
            TABULA_TRY(run_query([&](Columns batch) { return found_.append(batch), context_.proceed(); }));
        } else {
            found_.append(std::span<const Datum>());
        }
        for (const Datum* row : found_.rows()) preview(row);
        for (const Datum* row : found_.rows()) {
            TABULA_TRY(apply(row));
            if (!log_fits()) break;
        }
        return context_.status();
    }

    RowBuffer found_{context_};
};

ProgramPtr make_insert_program(Session& session, const ParsedStatement& parsed);
ProgramPtr make_update_program(Session& session, const ParsedStatement& parsed);

}  // namespace tabula::detail
