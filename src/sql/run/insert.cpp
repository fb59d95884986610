// INSERT, with its ways of meeting a duplicate.
#include "rules/mutation.hpp"
#include "sql/run/change_program.hpp"
#include "sql/run/row_writer.hpp"

namespace tabula::detail {
namespace {

class InsertProgram final : public RowByRowProgram {
public:
    using RowByRowProgram::RowByRowProgram;

private:
    const ParsedInsert& parsed() const { return std::get<ParsedInsert>(parsed_.body); }

    Status bind() override {
        TABULA_TRY(bind_target(parsed()));
        const Schema& schema = table_->schema();
        if (schema.singleton && parsed().on_conflict != OnConflict::replace)
            return at(parsed().table, fail(ErrorCode::invalid, "{} is a singleton; use UPDATE or REPLACE",
                                           quote(schema.name)));
        TABULA_LET(named, columns_named(*table_, parsed().columns, true));
        given_ = named;
        if (parsed().rows != nullptr) {
            TABULA_TRY(bind_main(*parsed().rows));
            if (given_.empty() && !schema.hidden_key && !schema.singleton) given_.push_back(nullptr);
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
        return find_duplicate(uniques_, row);
    }

    Status apply(const Datum* values) override {
        const auto key = std::ranges::find(given_, nullptr);
        TABULA_LET(entity, to_entity(key != given_.end() ? values[key - given_.begin()] : Datum{}));
        const Result<std::byte*> made = writer_->make(values);
        if (failed(made)) {
            if (const Column* column = writer_->misfit())
                session_.misfit = {table_->schema().name, column->name};
            return made.error();
        }
        std::byte* const row = *made;
        if (table_->schema().singleton) {
            TABULA_TRY(set_in_scope(*session_.live, *table_, {}, row, false));
            return written(singleton_slot);
        }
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
        count_changed(1);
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

}  // namespace

ProgramPtr make_insert_program(Session& session, const ParsedStatement& parsed) {
    return std::make_unique<InsertProgram>(session, parsed);
}

}  // namespace tabula::detail
