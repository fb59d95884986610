#include "window.hpp"

#include <SDL.h>

#include <cmath>

#include <tabula/imgui.hpp>

// ImGui 1.89.3 gave the header its present name.
#if __has_include(<backends/imgui_impl_sdl.h>)
#include <backends/imgui_impl_sdl.h>
#elif __has_include(<backends/imgui_impl_sdl2.h>)
#include <backends/imgui_impl_sdl2.h>
#else
#include <imgui_impl_sdl2.h>
#endif

namespace demo {
namespace {

using namespace tabula;

constexpr float panel_width = 460;

/// ImGui's packages are built without its own backend for this.
void render(const ImDrawData& data, SDL_Renderer* renderer, SDL_Texture* font) {
    for (int number = 0; number < data.CmdListsCount; ++number) {
        const ImDrawList& list = *data.CmdLists[number];
        for (const ImDrawCmd& command : list.CmdBuffer) {
            const ImVec4 clip = command.ClipRect;
            const SDL_Rect box = {static_cast<int>(clip.x), static_cast<int>(clip.y),
                                  static_cast<int>(clip.z - clip.x), static_cast<int>(clip.w - clip.y)};
            if (command.ElemCount == 0 || box.w <= 0 || box.h <= 0) continue;
            const ImDrawVert& first = list.VtxBuffer[static_cast<int>(command.VtxOffset)];
            SDL_RenderSetClipRect(renderer, &box);
            SDL_RenderGeometryRaw(renderer, font, &first.pos.x, sizeof(first),
                                  reinterpret_cast<const SDL_Color*>(&first.col), sizeof(first), &first.uv.x,
                                  sizeof(first), list.VtxBuffer.Size - static_cast<int>(command.VtxOffset),
                                  list.IdxBuffer.Data + command.IdxOffset,
                                  static_cast<int>(command.ElemCount), sizeof(ImDrawIdx));
        }
    }
    SDL_RenderSetClipRect(renderer, nullptr);
}

class SdlWindow final : public Window {
public:
    SdlWindow(Game& game, SDL_Window* window, SDL_Renderer* renderer)
        : game_(game), window_(window), renderer_(renderer), panel_(game.world) {
        ImGui::CreateContext();
        ImGuiIO& io = ImGui::GetIO();
        io.IniFilename = nullptr;
        io.BackendFlags |= ImGuiBackendFlags_RendererHasVtxOffset;
        // The one way to start it that every version has alike. It makes no use of OpenGL.
        ImGui_ImplSDL2_InitForOpenGL(window, nullptr);
        unsigned char* pixels = nullptr;
        int width = 0;
        int height = 0;
        io.Fonts->GetTexDataAsRGBA32(&pixels, &width, &height);
        font_ = SDL_CreateTexture(renderer, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC, width, height);
        SDL_UpdateTexture(font_, nullptr, pixels, 4 * width);
        SDL_SetTextureBlendMode(font_, SDL_BLENDMODE_BLEND);
    }
    SdlWindow(const SdlWindow&) = delete;
    SdlWindow& operator=(const SdlWindow&) = delete;
    ~SdlWindow() override {
        ImGui_ImplSDL2_Shutdown();
        ImGui::DestroyContext();
        SDL_DestroyRenderer(renderer_);
        SDL_DestroyWindow(window_);
        SDL_Quit();
    }

    bool draw() override {
        // One key or click a frame, since older versions of ImGui would lose a second.
        for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
            ImGui_ImplSDL2_ProcessEvent(&event);
            is_closed_ = is_closed_ || event.type == SDL_QUIT;
            if (event.type == SDL_KEYDOWN || event.type == SDL_MOUSEBUTTONDOWN ||
                event.type == SDL_MOUSEBUTTONUP)
                break;
        }
        ImGui_ImplSDL2_NewFrame();
        ImGui::NewFrame();
        const ImVec2 size = ImGui::GetIO().DisplaySize;
        draw_scene({size.x - panel_width, size.y});
        ImGui::SetNextWindowPos({size.x - panel_width, 0});
        ImGui::SetNextWindowSizeConstraints({panel_width, size.y}, {panel_width, size.y});
        const bool runs = panel_.draw();
        ImGui::Render();
        SDL_SetRenderDrawColor(renderer_, 20, 23, 28, 255);
        SDL_RenderClear(renderer_);
        render(*ImGui::GetDrawData(), renderer_, font_);
        SDL_RenderPresent(renderer_);
        return runs;
    }

    bool is_closed() const override { return is_closed_; }

private:
    /// A click shows the entity that is drawn on top there.
    void draw_scene(ImVec2 size) {
        const Scene scene = game_.scene();
        const float scale = 0.96F * std::min(size.x / scene.width, size.y / scene.height);
        const ImGuiIO& io = ImGui::GetIO();
        ImDrawList& list = *ImGui::GetBackgroundDrawList();
        for (const Scene::Shape& shape : scene.shapes) {
            const ImVec2 at = {size.x / 2 + (shape.x - scene.x) * scale,
                               size.y / 2 - (shape.y - scene.y) * scale};
            const float radius = std::max(1.0F, shape.radius * scale);
            const ImU32 colour = ImColor(shape.colour[0], shape.colour[1], shape.colour[2]);
            if (shape.is_round && radius > 2) {
                list.AddCircleFilled(at, radius, colour);
            } else {
                list.AddRectFilled({at.x - radius, at.y - radius}, {at.x + radius, at.y + radius}, colour);
            }
            if (shape.entity && ImGui::IsMouseClicked(ImGuiMouseButton_Left) && !io.WantCaptureMouse &&
                std::hypot(io.MousePos.x - at.x, io.MousePos.y - at.y) <= radius + 3)
                panel_.show(shape.entity);
        }
    }

    Game& game_;
    SDL_Window* window_;
    SDL_Renderer* renderer_;
    SDL_Texture* font_ = nullptr;
    ImGuiPanel panel_;
    bool is_closed_ = false;
};

}  // namespace

Result<std::unique_ptr<Window>> Window::open(Game& game, const std::string& title) {
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_Window* window = nullptr;
    SDL_Renderer* renderer = nullptr;
    if (SDL_Init(SDL_INIT_VIDEO) != 0 ||
        SDL_CreateWindowAndRenderer(1280, 720, SDL_WINDOW_RESIZABLE, &window, &renderer) != 0)
        return Error{ErrorCode::io, std::string("cannot open a window: ") + SDL_GetError()};
    SDL_SetWindowTitle(window, title.c_str());
    return std::unique_ptr<Window>(std::make_unique<SdlWindow>(game, window, renderer));
}

}  // namespace demo
