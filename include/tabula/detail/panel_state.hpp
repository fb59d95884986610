// All that the ImGui panel knows and does, without ImGui. It asks the console's own questions.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <tabula/console.hpp>

namespace tabula::detail {

/// The rows of a question, which is asked again only when it has changed or they are old.
class PanelRows {
public:
    /// With `seconds`, the rows are renewed so often, and a question that takes long fails.
    TABULA_API void ask(World& world, std::string question, std::optional<double> seconds);
    void forget() { question_.clear(); }
    bool is_forgotten() const { return question_.empty(); }

    ResultSet result;
    std::string error;

private:
    std::string question_;
    std::chrono::steady_clock::time_point asked_at_;
};

class PanelState {
public:
    enum class Tab : std::uint8_t { console, tables, entity, history };
    static constexpr std::size_t page_rows = 200;

    TABULA_API explicit PanelState(World& world);

    /// Once a frame. Returns whether the next one runs.
    TABULA_API bool poll();
    TABULA_API bool is_paused() const;
    /// "running", or why it is paused.
    TABULA_API std::string status();
    /// Runs a line of the console.
    TABULA_API void enter(std::string_view line);
    /// The line before or after the one that was last recalled, among those that were entered.
    TABULA_API std::string recall(bool earlier);
    /// The text, with as much added as all its completions share.
    TABULA_API std::string completed(std::string_view text) const;

    /// Each asks its question if need be.
    TABULA_API const PanelRows& tables();
    TABULA_API const PanelRows& table_rows();
    TABULA_API const PanelRows& entity_cells();
    /// The changes of the cell or, with no column, the life of the entity.
    TABULA_API const PanelRows& history();

    TABULA_API void open_table(std::string name);
    TABULA_API void open_entity(Entity key);
    TABULA_API void open_history(Entity key, std::string_view table_name, std::string_view column);
    void renew_history() { history_.forget(); }

    /// On one line, and short.
    TABULA_API static std::string text_of(const Value& value);

    std::string transcript;
    bool has_new_output = false;
    /// The one that should come to the front.
    std::optional<Tab> wanted_tab;
    std::string table;
    std::string filter;
    std::size_t page = 0;
    Entity entity;
    /// As `.why` takes it.
    std::string cell;
    /// The cell's numbers, evenly over its frames. Empty if it has none.
    std::vector<float> plot;

private:
    void print(std::string_view text);

    World& world_;
    Console console_;
    std::vector<std::string> entered_;
    std::size_t recalled_ = 0;
    PanelRows breaks_;
    PanelRows tables_;
    PanelRows table_rows_;
    PanelRows entity_cells_;
    PanelRows history_;
};

}  // namespace tabula::detail
