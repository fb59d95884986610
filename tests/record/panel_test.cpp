// The ImGui panel, without a screen. It is clicked where its text stands, and read from ImGui's log.
#include <tabula/imgui.hpp>

#include "recorded.hpp"

namespace test {
namespace {

struct Screen : RecordedGame {
    Screen() {
        ImGui::CreateContext();
        ImGuiIO& io = ImGui::GetIO();
        io.IniFilename = nullptr;
        io.DisplaySize = {900, 700};
        unsigned char* pixels = nullptr;
        int width = 0;
        int height = 0;
        io.Fonts->GetTexDataAsRGBA32(&pixels, &width, &height);
    }
    Screen(const Screen&) = delete;
    Screen& operator=(const Screen&) = delete;
    ~Screen() { ImGui::DestroyContext(); }

    /// Returns the text that the panel has drawn.
    std::string draw() {
        std::string text;
        for (int frame = 0; frame < 3; ++frame) {
            ImGui::NewFrame();
            ImGui::SetNextWindowPos({0, 0});
            ImGui::Begin("Tabula");
            ImGui::LogToClipboard();
            runs = panel.draw();
            ImGui::End();
            text = ImGui::GetClipboardText();
            ImGui::Render();
        }
        return text;
    }

    std::string click(float x, float y) {
        ImGuiIO& io = ImGui::GetIO();
        io.MousePos = {x, y};
        for (const bool is_down : {false, true, false}) {
            io.MouseDown[0] = is_down;
            draw();
        }
        io.MousePos = {-FLT_MAX, -FLT_MAX};  // or a tooltip could end the log
        return draw();
    }

    ImGuiPanel panel{world};
    bool runs = false;
};

}  // namespace

TEST_CASE("the panel leads from a table to an entity and to a cell's history") {
    constexpr float first_row = 119;
    Screen screen;
    screen.world.set(screen.unit, Label{"100%s ##sure"});
    const Recorder recorder = *Recorder::start(screen.schedule);
    screen.play(3);
    CHECK(says(screen.draw(), "running"));
    CHECK(says(screen.click(95, 58), "| entity | hp | team"));
    const std::string entity = screen.click(15, first_row);
    CHECK(says(entity, "position"));
    CHECK(says(entity, "100%s ##sure"));
    const std::string history = screen.click(15, first_row);
    CHECK(says(history, ".why 1 health.hp"));
    CHECK(says(history, "| 3 | poison | 8 | 7"));

    screen.world.destroy(screen.unit);
    screen.panel.show(Entity::from_id(2));
    CHECK(says(screen.draw(), "not alive"));
}

TEST_CASE("the panel holds the game at a break, and says why") {
    Screen screen;
    screen.draw();
    screen.ask(".break SELECT 1 FROM health WHERE hp < 10");
    screen.play(1);
    CHECK(says(screen.draw(), "break 1 had a row after poison"));
    CHECK(!screen.runs);
    screen.click(20, 36);
    CHECK(screen.runs);
}

}  // namespace test
