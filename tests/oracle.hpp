// SQLite, as the judge of SQL results and as a stranger who edits files.
#pragma once

#include "support.hpp"

struct sqlite3;

namespace test {

class Oracle {
public:
    explicit Oracle(const std::filesystem::path& file = ":memory:");
    Oracle(const Oracle&) = delete;
    Oracle& operator=(const Oracle&) = delete;
    ~Oracle();

    /// Runs a script, which must succeed.
    void run(const std::string& script);
    Result<ResultSet> sql(const std::string& statement);

private:
    sqlite3* database_ = nullptr;
};

/// Each row as text that shows its types, with reals to 12 digits; "error" for a failure.
std::vector<std::string> comparable(const Result<ResultSet>& result, bool sort);

/// Checks that both give the same rows, in the same order if `ordered`, or that both fail.
void check_agreement(World& world, Oracle& oracle, const std::string& statement, bool ordered = false);

}  // namespace test
