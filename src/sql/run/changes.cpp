// INSERT, UPDATE, DELETE, SPAWN and DESTROY. Each finds all its rows before it changes any, in one scope.
#include <algorithm>

#include "base/text.hpp"
#include "change/blueprint.hpp"
#include "change/prefabs.hpp"
#include "rules/mutation.hpp"
#include "sql/run/program.hpp"
#include "sql/run/row_writer.hpp"
#include "storage/slot_map.hpp"

namespace tabula::detail {
namespace {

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
        TABULA_TRY(session_.live->journal.atomically([&] { return change(); }, true));
        emitter_.emit(results_.rows(), columns_.size(), sink);
        return {};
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

class InsertProgram final : public RowByRowProgram {
public:
    using RowByRowProgram::RowByRowProgram;

private:
    using OnConflict = ParsedInsert::OnConflict;
    const ParsedInsert& parsed() const { return std::get<ParsedInsert>(parsed_.body); }

    Status bind() override {
        TABULA_TRY(bind_target(parsed()));
        const Schema& schema = table_->schema();
        if (schema.singleton)
            return at(parsed().table,
                      fail(ErrorCode::invalid, "{} is a singleton; use UPDATE", quote(schema.name)));
        TABULA_LET(named, columns_named(*table_, parsed().columns, true));
        given_ = named;
        if (parsed().rows != nullptr) {
            TABULA_TRY(bind_main(*parsed().rows));
            if (given_.empty() && !schema.hidden_key) given_.push_back(nullptr);
            for (const Column& column : schema.columns) {
                if (parsed().columns.empty() && !column.hidden) given_.push_back(&column);
            }
            if (given_.size() != query_->columns.size()) {
                return at(parsed().table,
                          fail(ErrorCode::invalid, "the rows have {} values each, and need {}",
                               query_->columns.size(), given_.size()));
            }
        } else if (!given_.empty()) {
            return at(parsed().table, fail(ErrorCode::invalid, "DEFAULT VALUES takes no columns"));
        }
        TABULA_TRY(check_constructible(schema));
        writer_.emplace(*table_, given_);
        // A row that is replaced may take rows of any table with it.
        binder_.set_changing(parsed().on_conflict == OnConflict::replace ? nullptr : table_);
        TABULA_TRY(bind_returning(parsed()));
        return bind_conflict();
    }

    Status bind_conflict() {
        TABULA_LET(target, columns_named(*table_, parsed().conflict_columns, true));
        key_conflicts_ = target.empty() || (target.size() == 1 && target[0] == nullptr);
        for (const auto& index : table_->rules != nullptr ? table_->rules->upkeep.indexes()
                                                          : std::span<const std::unique_ptr<Index>>()) {
            if (index->spec.unique &&
                (target.empty() || std::ranges::is_permutation(index->spec.columns, target)))
                uniques_.push_back(index.get());
        }
        if (!key_conflicts_ && uniques_.empty())
            return at(parsed().conflict_columns[0],
                      fail(ErrorCode::invalid, "no unique index has exactly these columns"));
        if (parsed().update == nullptr) return {};
        TABULA_LET(updated, columns_named(*table_, parsed().updated_columns, false));
        TABULA_LET(update, binder_.bind(*parsed().update));
        update->outputs.back() = binder_.as_number(update->outputs.back());  // its WHERE
        updated_ = updated;
        update_ = update;
        return {};
    }

    std::optional<std::uint32_t> find_conflict(Entity entity, const std::byte* row) const {
        if (key_conflicts_ && table_->page_with(entity) != nullptr) return entity.slot();
        std::optional<std::uint32_t> found;
        for (const Index* index : uniques_) {
            IndexValues room;
            index->each_equal(index->values_in(row, room), [&](std::uint32_t slot) {
                found = slot;
                return false;
            });
            if (found) break;
        }
        return found;
    }

    Status apply(const Datum* values) override {
        const auto key = std::ranges::find(given_, nullptr);
        TABULA_LET(entity, to_entity(key != given_.end() ? values[key - given_.begin()] : Datum{}));
        TABULA_LET(row, writer_->make(values));
        while (parsed().on_conflict != OnConflict::abort) {
            const std::optional<std::uint32_t> conflict = find_conflict(entity, row);
            if (!conflict) break;
            if (parsed().on_conflict == OnConflict::ignore) return {};
            if (parsed().on_conflict == OnConflict::update) return update(*conflict, row);
            if (session_.store.keys.entity(*conflict) == entity) {
                TABULA_TRY(check_not_read(*session_.live, *table_));
                session_.live->journal.replace(*table_, *conflict, row, false);
                return written(*conflict);
            }
            TABULA_TRY(remove(*session_.live, *table_, session_.store.keys.entity(*conflict)));
        }
        if (table_->page_with(entity) != nullptr) {
            return fail(ErrorCode::constraint, "entity {} already has a row in {}", entity.id(),
                        table_->schema().name);
        }
        TABULA_TRY(check_not_read(*session_.live, *table_));
        if (!session_.store.keys.alive(entity)) {
            if (shape_ == nullptr) shape_ = &session_.store.shape({&table_, 1});
            TABULA_LET(taken, take_key(*session_.live, *shape_, entity));
            entity = taken;
        }
        session_.live->journal.insert(*table_, entity.slot(), row, false);
        return written(entity.slot());
    }

    Status update(std::uint32_t slot, std::byte* excluded) {
        const Columns values = projection_(update_->outputs, one_row(slot, excluded), {1}, context_);
        const Datum wanted = (*values.vectors[updated_.size()])[0];
        if (wanted.is_null() || !is_true(wanted)) return {};
        const std::size_t since = session_.live->journal.size();
        TABULA_TRY(draft_cells(*session_.live, *table_, {&slot, 1}, updated_, values.vectors));
        session_.live->journal.install_drafts(since);
        return written(slot);
    }

    Status written(std::uint32_t slot) {
        context_.note_write();
        give_back(slot);
        return {};
    }

    std::vector<const Column*> given_;
    std::optional<RowWriter> writer_;
    Shape* shape_ = nullptr;
    bool key_conflicts_ = true;
    std::vector<const Index*> uniques_;
    std::vector<const Column*> updated_;
    const BoundQuery* update_ = nullptr;
};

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

class DeleteProgram final : public RowByRowProgram {
public:
    using RowByRowProgram::RowByRowProgram;

private:
    Status bind() override {
        const auto& parsed = std::get<ParsedDelete>(parsed_.body);
        TABULA_TRY(bind_target(parsed));
        if (table_->schema().singleton)
            return at(parsed.table, fail(ErrorCode::invalid, "the row of a singleton cannot be deleted"));
        TABULA_TRY(bind_returning(parsed));
        return bind_main(*parsed.rows);
    }
    void preview(const Datum* row) override { give_back(slot_of(row[0])); }
    Status apply(const Datum* row) override {
        const Entity entity = Entity::from_id(row[0].as.integer);
        return session_.store.keys.alive(entity) ? remove(*session_.live, *table_, entity)
                                                 : Status();  // a cascade may have come first
    }
};

class SpawnProgram final : public RowByRowProgram {
public:
    using RowByRowProgram::RowByRowProgram;

private:
    const ParsedSpawn& parsed() const { return std::get<ParsedSpawn>(parsed_.body); }

    Status bind() override {
        for (const ParsedSpawn::Row& row : parsed().rows) {
            TABULA_LET(table, table_named(row.table));
            if (table->schema().singleton || std::ranges::count(tables_, table) != 0) {
                return at(row.table,
                          fail(ErrorCode::invalid,
                               "an entity has at most one row in a table, and none in a singleton"));
            }
            TABULA_TRY(check_constructible(table->schema()));
            TABULA_LET(columns, columns_named(*table, row.columns, false));
            tables_.push_back(table);
            writers_.emplace_back(*table, columns);
        }
        if (!parsed().prefab) columns_ = {{std::string(key_column)}};
        return bind_main(*parsed().values);
    }

    Status apply(const Datum* values) override {
        TABULA_LET(entity, parsed().copies || parsed().prefab ? build(values) : spawn_rows(values + 1));
        const Datum id = Datum::integer(entity.id());
        if (!parsed().prefab) results_.append({&id, 1});
        return {};
    }

    Result<Entity> build(const Datum* values) {
        const Name& prefab = parsed().prefab;
        if (prefab && !parsed().replaces && find_prefab(*session_.live, prefab.text))
            return at(prefab, fail(ErrorCode::exists, "prefab {} already exists", quote(prefab.text)));
        if (parsed().is_local) blueprint_.make_local();
        if (parsed().copies) blueprint_.copy(to_value(*values));
        for (const ParsedSpawn::Row& row : parsed().rows) {
            std::vector<Cell> cells;
            for (const Name& column : row.columns) cells.push_back({column.text, to_value(*++values)});
            blueprint_.add(row.table.text, cells);
        }
        return prefab ? blueprint_.define_prefab(*session_.live, prefab.text)
                      : blueprint_.spawn(*session_.live);
    }

    Result<Entity> spawn_rows(const Datum* values) {
        rows_.clear();
        for (RowWriter& writer : writers_) {
            TABULA_LET(row, writer.make(values));
            rows_.push_back({nullptr, row});
            values += writer.width();
        }
        if (shape_ == nullptr)
            shape_ = &session_.store.shape(tables_, parsed().is_local ? KeyRange::local : KeyRange::state);
        return spawn(*session_.live, *shape_, tables_, rows_, Entity{});
    }

    Blueprint blueprint_;
    std::vector<Table*> tables_;
    std::deque<RowWriter> writers_;
    std::vector<TypedRow> rows_;
    Shape* shape_ = nullptr;
};

class DestroyProgram final : public RowByRowProgram {
public:
    using RowByRowProgram::RowByRowProgram;

private:
    Status bind() override {
        TABULA_TRY(bind_main(*std::get<ParsedDestroy>(parsed_.body).entities));
        return query_->columns.size() == 1
                   ? Status()
                   : fail(ErrorCode::invalid, "DESTROY needs a query of one column, the entities");
    }
    Status apply(const Datum* row) override {
        TABULA_LET(entity, to_entity(row[0]));
        return destroy(*session_.live, entity);
    }
};

}  // namespace

ProgramPtr make_change_program(Session& session, const ParsedStatement& parsed) {
    if (std::holds_alternative<ParsedInsert>(parsed.body))
        return std::make_unique<InsertProgram>(session, parsed);
    if (std::holds_alternative<ParsedUpdate>(parsed.body))
        return std::make_unique<UpdateProgram>(session, parsed);
    if (std::holds_alternative<ParsedDelete>(parsed.body))
        return std::make_unique<DeleteProgram>(session, parsed);
    if (std::holds_alternative<ParsedSpawn>(parsed.body))
        return std::make_unique<SpawnProgram>(session, parsed);
    if (std::holds_alternative<ParsedDestroy>(parsed.body))
        return std::make_unique<DestroyProgram>(session, parsed);
    return nullptr;
}

}  // namespace tabula::detail
