// A panel for a game's own Dear ImGui window, from version 1.86 on. It is only this header, so that it is
// compiled with the game's ImGui. Link with tabula.
#pragma once

#include <imgui.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <string>

#include <tabula/detail/panel_state.hpp>

namespace tabula {

/// A console, the tables, one entity, and a cell's history if a `Recorder` is running. The world must outlive
/// it.
class ImGuiPanel {
public:
    /// It shows nothing until `draw`.
    explicit ImGuiPanel(World& world) : state_(world) {}

    /// Call it once a frame, between `ImGui::NewFrame` and `ImGui::Render`, and outside any loop. Returns
    /// whether to run the game's next frame, as `Console::poll` does. `title` and `is_open` are for
    /// `ImGui::Begin`.
    [[nodiscard]] bool draw(const char* title = "Tabula", bool* is_open = nullptr) {
        const bool runs = state_.poll();
        if (is_open != nullptr && !*is_open) return runs;
        ImGui::SetNextWindowSize({40 * ImGui::GetFontSize(), 32 * ImGui::GetFontSize()},
                                 ImGuiCond_FirstUseEver);
        if (ImGui::Begin(title, is_open)) {
            draw_controls();
            draw_tabs();
        }
        ImGui::End();
        return runs;
    }

    /// Brings an entity to the front, such as one that the player has clicked on.
    void show(Entity entity) { state_.open_entity(entity); }

private:
    using State = detail::PanelState;

    /// Only this function shows the game's text, so that none is taken for a format or a label.
    static void draw_text(const std::string& text) {
        ImGui::TextUnformatted(text.data(), text.data() + text.size());
    }

    /// Returns whether it was clicked.
    static bool draw_link(const std::string& text, bool is_chosen = false) {
        const ImVec2 start = ImGui::GetCursorPos();
        const bool is_clicked = ImGui::Selectable("##link", is_chosen);
        ImGui::SetCursorPos(start);
        draw_text(text);
        return is_clicked;
    }

    /// Calls `clicked(row, column)` for a cell that is clicked.
    template <class Fn>
    static void draw_rows(const detail::PanelRows& rows, bool is_newest_first, Fn clicked) {
        constexpr std::size_t most_columns = 64;
        constexpr ImGuiTableFlags flags = ImGuiTableFlags_ScrollX | ImGuiTableFlags_ScrollY |
                                          ImGuiTableFlags_RowBg | ImGuiTableFlags_BordersInnerV |
                                          ImGuiTableFlags_SizingFixedFit;
        const ResultSet& result = rows.result;
        const std::size_t columns = std::min(result.columns.size(), most_columns);
        if (!rows.error.empty()) draw_text(rows.error);
        if (columns < result.columns.size()) draw_text("Only the first 64 columns are shown.");
        if (columns == 0 || !ImGui::BeginTable("rows", static_cast<int>(columns), flags)) return;
        ImGui::TableSetupScrollFreeze(1, 1);
        ImGui::TableNextRow();
        ImGui::TableSetBgColor(ImGuiTableBgTarget_RowBg0, ImGui::GetColorU32(ImGuiCol_TableHeaderBg));
        for (std::size_t column = 0; column < columns; ++column) {
            ImGui::TableNextColumn();
            draw_text(State::text_of(result.columns[column]));
        }
        ImGuiListClipper clipper;
        for (clipper.Begin(static_cast<int>(result.rows.size())); clipper.Step();) {
            for (auto line = static_cast<std::size_t>(clipper.DisplayStart);
                 line < static_cast<std::size_t>(clipper.DisplayEnd); ++line) {
                const std::vector<Value>& row =
                    result.rows[is_newest_first ? result.rows.size() - 1 - line : line];
                for (std::size_t column = 0; column < columns; ++column) {
                    ImGui::TableNextColumn();
                    ImGui::PushID(static_cast<int>(line * most_columns + column));
                    if (draw_link(State::text_of(row[column]))) clicked(row, column);
                    ImGui::PopID();
                }
            }
        }
        ImGui::EndTable();
    }

    void draw_controls() {
        if (ImGui::Button(state_.is_paused() ? "Resume###pause" : "Pause###pause"))
            state_.enter(state_.is_paused() ? ".resume" : ".pause");
        ImGui::SameLine();
        if (ImGui::Button("Step")) state_.enter(".step");
        ImGui::SameLine();
        ImGui::PushTextWrapPos();
        draw_text(state_.status());
        ImGui::PopTextWrapPos();
    }

    void draw_tabs() {
        const std::optional<State::Tab> wanted = std::exchange(state_.wanted_tab, std::nullopt);
        const auto tab = [&](const char* name, State::Tab which, void (ImGuiPanel::*draw_content)()) {
            if (!ImGui::BeginTabItem(
                    name, nullptr, wanted == which ? ImGuiTabItemFlags_SetSelected : ImGuiTabItemFlags_None))
                return;
            (this->*draw_content)();
            ImGui::EndTabItem();
        };
        if (!ImGui::BeginTabBar("tabs")) return;
        tab("Console", State::Tab::console, &ImGuiPanel::draw_console);
        tab("Tables", State::Tab::tables, &ImGuiPanel::draw_tables);
        tab("Entity", State::Tab::entity, &ImGuiPanel::draw_entity);
        tab("History", State::Tab::history, &ImGuiPanel::draw_history);
        ImGui::EndTabBar();
    }

    static int edit_line(ImGuiInputTextCallbackData* line) {
        State& state = *static_cast<State*>(line->UserData);
        const std::string text =
            line->EventFlag == ImGuiInputTextFlags_CallbackHistory
                ? state.recall(line->EventKey == ImGuiKey_UpArrow)
                : state.completed({line->Buf, static_cast<std::size_t>(line->BufTextLen)});
        line->DeleteChars(0, line->BufTextLen);
        line->InsertChars(0, text.c_str());
        return 0;
    }

    void draw_console() {
        ImGui::SetNextItemWidth(-FLT_MIN);
        if (ImGui::InputTextWithHint("##line", "SQL, or .help", line_.data(), line_.size(),
                                     ImGuiInputTextFlags_EnterReturnsTrue |
                                         ImGuiInputTextFlags_CallbackHistory |
                                         ImGuiInputTextFlags_CallbackCompletion,
                                     edit_line, &state_)) {
            state_.enter(line_.data());
            line_[0] = '\0';
            ImGui::SetKeyboardFocusHere(-1);
        }
        if (ImGui::BeginChild("transcript", {0, 0}, {}, ImGuiWindowFlags_HorizontalScrollbar)) {
            draw_text(state_.transcript);
            if (std::exchange(state_.has_new_output, false)) ImGui::SetScrollHereY(1);
        }
        ImGui::EndChild();
    }

    void draw_table_choice() {
        const detail::PanelRows& tables = state_.tables();
        ImGui::SetNextItemWidth(10 * ImGui::GetFontSize());
        if (!ImGui::BeginCombo("##table", State::text_of(state_.table).c_str(), ImGuiComboFlags_HeightLarge))
            return;
        for (const std::vector<Value>& row : tables.result.rows) {
            const std::string name = row[0].as_text();
            ImGui::PushID(name.c_str());
            if (draw_link(State::text_of(name) + " (" +
                              (row.back().is_null() ? "view" : row.back().as_text()) + ")",
                          name == state_.table)) {
                state_.open_table(name);
                filter_[0] = '\0';
            }
            ImGui::PopID();
        }
        ImGui::EndCombo();
    }

    void draw_tables() {
        draw_table_choice();
        const detail::PanelRows& rows = state_.table_rows();
        ImGui::SameLine();
        if (ImGui::ArrowButton("earlier", ImGuiDir_Left) && state_.page != 0) --state_.page;
        ImGui::SameLine();
        ImGui::Text("page %d", static_cast<int>(state_.page) + 1);
        ImGui::SameLine();
        if (ImGui::ArrowButton("later", ImGuiDir_Right) && rows.result.rows.size() == State::page_rows)
            ++state_.page;
        ImGui::SameLine();
        ImGui::SetNextItemWidth(-FLT_MIN);
        if (ImGui::InputTextWithHint("##filter", "A SQL condition, then Enter", filter_.data(),
                                     filter_.size(), ImGuiInputTextFlags_EnterReturnsTrue)) {
            state_.filter = filter_.data();
            state_.page = 0;
        }
        const bool has_keys = !rows.result.columns.empty() && rows.result.columns[0] == "entity";
        ImGui::PushID(state_.table.c_str());
        draw_rows(rows, false, [&](const std::vector<Value>& row, std::size_t column) {
            const Entity key = has_keys ? row[0].as_entity() : Entity{};
            if (has_keys && column == 0) {
                state_.open_entity(key);
            } else {
                state_.open_history(key, state_.table, rows.result.columns[column]);
            }
        });
        ImGui::PopID();
    }

    void draw_entity() {
        std::int64_t key = state_.entity.id();
        ImGui::SetNextItemWidth(12 * ImGui::GetFontSize());
        if (ImGui::InputScalar("key", ImGuiDataType_S64, &key)) state_.entity = Entity::from_id(key);
        if (!state_.entity) return draw_text("Type a key, or click one in a table.");
        ImGui::SameLine();
        if (ImGui::Button("Its life")) state_.open_history(state_.entity, "", "");
        draw_rows(state_.entity_cells(), false, [&](const std::vector<Value>& row, std::size_t) {
            state_.open_history(state_.entity, row[0].as_text(),
                                row[1].is_null() ? "entity" : row[1].as_text());
        });
    }

    void draw_history() {
        if (state_.cell.empty()) return draw_text("Click a cell of a table or an entity.");
        if (ImGui::Button("Refresh")) state_.renew_history();
        const detail::PanelRows& changes = state_.history();
        ImGui::SameLine();
        draw_text(State::text_of(".why " + state_.cell));
        if (!state_.plot.empty())
            ImGui::PlotLines("##plot", state_.plot.data(), static_cast<int>(state_.plot.size()), 0, nullptr,
                             FLT_MAX, FLT_MAX, {ImGui::GetContentRegionAvail().x, 6 * ImGui::GetFontSize()});
        draw_rows(changes, true, [](const std::vector<Value>&, std::size_t) {});
    }

    State state_;
    std::array<char, 8192> line_ = {};
    std::array<char, 1024> filter_ = {};
};

}  // namespace tabula
