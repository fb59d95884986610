#include "support.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <random>

namespace test {
namespace {

WorldOptions collecting(WorldOptions options, std::vector<Error>* errors) {
    options.on_error = [errors](const Error& error) { errors->push_back(error); };
    return options;
}

}  // namespace

TestWorld::TestWorld(WorldOptions options) : World(collecting(std::move(options), &errors_)) {}

TestWorld::~TestWorld() {
    CHECK_OK(check_integrity());
    for (const Error& error : errors_) FAIL_CHECK("unread error: ", error.message);
}

std::string rows(World& world, std::string_view sql) {
    const Result<ResultSet> result = world.sql(sql);
    if (!result) return result.error().message;
    std::string text;
    for (const std::vector<Value>& row : result->rows) {
        for (const Value& value : row) text.append(value.is_null() ? "NULL" : value.as_text()) += '|';
        text.back() = ';';
    }
    if (!text.empty()) text.pop_back();
    return text;
}

long rows_touched(World& world, const std::string& sql) {
    return rows_touched(rows(world, "EXPLAIN ANALYZE " + sql));
}

long rows_touched(std::string_view analysis) {
    constexpr std::string_view words = "touched ";
    const std::size_t last_line = analysis.rfind(words);
    REQUIRE_MESSAGE(last_line != std::string_view::npos, analysis);
    return std::stol(std::string(analysis.substr(last_line + words.size())));
}

unsigned seed_count(unsigned usual) {
    const char* effort = std::getenv("TABULA_EFFORT");
    return effort != nullptr ? usual * static_cast<unsigned>(std::stoul(effort)) : usual;
}

TempFolder::TempFolder() {
    do
        path_ =
            std::filesystem::temp_directory_path() / fmt::format("tabula-test-{:x}", std::random_device()());
    while (!std::filesystem::create_directory(path_));
}

TempFolder::~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::size_t TempFolder::file_count() const {
    return static_cast<std::size_t>(std::distance(std::filesystem::directory_iterator(path_), {}));
}

}  // namespace test
