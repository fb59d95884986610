// DELETE, SPAWN and DESTROY.
#include "change/blueprint.hpp"
#include "change/prefabs.hpp"
#include "rules/mutation.hpp"
#include "sql/run/change_program.hpp"
#include "sql/run/row_writer.hpp"

namespace tabula::detail {
namespace {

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
    void preview(const Datum* row) override {
        count_changed(1);
        give_back(slot_of(row[0]));
    }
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
        changed_rows_ = 0;
        return query_->columns.size() == 1
                   ? Status()
                   : fail(ErrorCode::invalid, "DESTROY needs a query of one column, the entities");
    }
    Status apply(const Datum* row) override {
        TABULA_LET(entity, to_entity(row[0]));
        count_changed(session_.store.keys.alive(entity) ? 1 : 0);
        return destroy(*session_.live, entity);
    }
};

}  // namespace

ProgramPtr make_change_program(Session& session, const ParsedStatement& parsed) {
    if (std::holds_alternative<ParsedInsert>(parsed.body)) return make_insert_program(session, parsed);
    if (std::holds_alternative<ParsedUpdate>(parsed.body)) return make_update_program(session, parsed);
    if (std::holds_alternative<ParsedDelete>(parsed.body))
        return std::make_unique<DeleteProgram>(session, parsed);
    if (std::holds_alternative<ParsedSpawn>(parsed.body))
        return std::make_unique<SpawnProgram>(session, parsed);
    if (std::holds_alternative<ParsedDestroy>(parsed.body))
        return std::make_unique<DestroyProgram>(session, parsed);
    return nullptr;
}

}  // namespace tabula::detail
