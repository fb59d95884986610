#include "oracle.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <cctype>

namespace test {
namespace {

Value read(sqlite3_stmt* statement, int column) {
    const int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL) return {};
    if (type == SQLITE_INTEGER) return sqlite3_column_int64(statement, column);
    if (type == SQLITE_FLOAT) return sqlite3_column_double(statement, column);
    const auto* data = static_cast<const char*>(type == SQLITE_TEXT ? sqlite3_column_text(statement, column)
                                                                    : sqlite3_column_blob(statement, column));
    const Value text(std::string(data, data + sqlite3_column_bytes(statement, column)));
    return type == SQLITE_TEXT ? text : Value(text.as_bytes());
}

std::string show(const Value& value) {
    switch (value.type()) {
    case ValueType::null: return "NULL";
    case ValueType::real: return fmt::format("{:.12g}r", value.as_real() + 0.0);
    case ValueType::text: return fmt::format("'{}'", value.view());
    case ValueType::bytes: return fmt::format("b'{}'", value.view());
    default: return value.as_text();
    }
}

template <bool upper> void change_case(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
    const auto* data = reinterpret_cast<const char*>(sqlite3_value_text(arguments[0]));
    if (data == nullptr) return;
    std::string text(data, data + sqlite3_value_bytes(arguments[0]));
    for (char& letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        letter = static_cast<char>(upper ? std::toupper(byte) : std::tolower(byte));
    }
    sqlite3_result_text(context, text.data(), static_cast<int>(text.size()), SQLITE_TRANSIENT);
}

/// Some builds of SQLite know the case of every alphabet. Plain SQLite, like Tabula, knows only ASCII's.
void forget_icu(sqlite3* database) {
    constexpr int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    sqlite3_create_function(database, "upper", 1, flags, nullptr, change_case<true>, nullptr, nullptr);
    sqlite3_create_function(database, "lower", 1, flags, nullptr, change_case<false>, nullptr, nullptr);
    sqlite3_exec(database, "PRAGMA case_sensitive_like = OFF", nullptr, nullptr, nullptr);
}

}  // namespace

Oracle::Oracle(const std::filesystem::path& file) {
    REQUIRE(sqlite3_open(file.string().c_str(), &database_) == SQLITE_OK);
    sqlite3_exec(database_, "PRAGMA synchronous = OFF", nullptr, nullptr, nullptr);
    if (sqlite3_compileoption_used("ENABLE_ICU") != 0) forget_icu(database_);
}

Oracle::~Oracle() { sqlite3_close(database_); }

void Oracle::run(const std::string& script) {
    const int code = sqlite3_exec(database_, script.c_str(), nullptr, nullptr, nullptr);
    REQUIRE_MESSAGE(code == SQLITE_OK, std::string(sqlite3_errmsg(database_)));
}

Result<ResultSet> Oracle::sql(const std::string& statement) {
    sqlite3_stmt* prepared = nullptr;
    ResultSet result;
    int code = sqlite3_prepare_v2(database_, statement.c_str(), -1, &prepared, nullptr);
    while (prepared != nullptr && (code = sqlite3_step(prepared)) == SQLITE_ROW) {
        std::vector<Value>& row = result.rows.emplace_back();
        for (int column = 0; column < sqlite3_column_count(prepared); ++column)
            row.push_back(read(prepared, column));
    }
    const Error error{ErrorCode::invalid, sqlite3_errmsg(database_)};
    sqlite3_finalize(prepared);
    if (code != SQLITE_DONE) return error;
    return result;
}

std::vector<std::string> comparable(const Result<ResultSet>& result, bool sort) {
    if (!result) return {"error"};
    std::vector<std::string> lines;
    for (const std::vector<Value>& row : result->rows) {
        std::string& line = lines.emplace_back();
        for (const Value& value : row) line.append(show(value)) += '|';
    }
    if (sort) std::ranges::sort(lines);
    return lines;
}

void check_agreement(World& world, Oracle& oracle, const std::string& statement, bool ordered) {
    const Result<ResultSet> ours = world.sql(statement);
    const Result<ResultSet> theirs = oracle.sql(statement);
    const std::vector<std::string> got = comparable(ours, !ordered);
    const std::vector<std::string> expected = comparable(theirs, !ordered);
    const auto first = std::ranges::mismatch(got, expected);
    CHECK_MESSAGE(
        (got == expected),
        fmt::format("{}\nTabula: {}, {} rows, {}\nSQLite: {}, {} rows, {}", statement, outcome(ours),
                    got.size(), first.in1 != got.end() ? *first.in1 : "", outcome(theirs), expected.size(),
                    first.in2 != expected.end() ? *first.in2 : ""));
}

}  // namespace test
