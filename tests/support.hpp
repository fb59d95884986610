// Helpers that many tests share.
#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "rows.hpp"

namespace test {

#if defined(__EMSCRIPTEN__)
inline constexpr bool is_web = true;
#else
inline constexpr bool is_web = false;
#endif

#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
inline constexpr bool has_threads = false;
#else
inline constexpr bool has_threads = true;
#endif

/// Knows how many bytes it has given out.
struct CountingAllocator final : Allocator {
    void* allocate(std::size_t size, std::size_t alignment) noexcept override {
        bytes += size;
        return ::operator new(size, std::align_val_t{alignment});
    }
    void deallocate(void* block, std::size_t size, std::size_t alignment) noexcept override {
        bytes -= size;
        ::operator delete(block, std::align_val_t{alignment});
    }
    std::size_t bytes = 0;
};

/// A world that, when it ends, must be intact and have no unread error that the test did not take.
class TestWorld : public World {
public:
    explicit TestWorld(WorldOptions options = {});
    TestWorld(const TestWorld&) = delete;
    TestWorld& operator=(const TestWorld&) = delete;
    ~TestWorld();

    std::vector<Error> take_errors() { return std::exchange(errors_, {}); }

private:
    std::vector<Error> errors_;
};

/// "ok", or the error's message.
template <class Outcome> std::string outcome(const Outcome& result) {
    return result.ok() ? "ok" : result.error().message;
}

template <class Outcome> bool fails(const Outcome& result, ErrorCode code, std::string_view words = "") {
    if (result.ok()) return false;
    const bool expected =
        result.error().code == code && result.error().message.find(words) != std::string::npos;
    if (!expected) MESSAGE("the error was: ", result.error().message);
    return expected;
}

#define CHECK_OK(...) CHECK(::test::outcome(__VA_ARGS__) == "ok")
#define REQUIRE_OK(...) REQUIRE(::test::outcome(__VA_ARGS__) == "ok")

/// A statement's rows as "a|b;c|d", or its error.
std::string rows(World& world, std::string_view sql);

/// How many rows a query touched, by its EXPLAIN ANALYZE or by what a view's `explain_analyze` gave.
long rows_touched(World& world, const std::string& sql);
long rows_touched(std::string_view analysis);

/// How many seeds a random test tries: `usual`, times the environment's TABULA_EFFORT if that is set.
unsigned seed_count(unsigned usual);

/// An empty folder that is removed with its contents.
class TempFolder {
public:
    TempFolder();
    TempFolder(const TempFolder&) = delete;
    TempFolder& operator=(const TempFolder&) = delete;
    ~TempFolder();

    std::filesystem::path operator/(std::string_view name) const { return path_ / name; }
    std::size_t file_count() const;

private:
    std::filesystem::path path_;
};

}  // namespace test
