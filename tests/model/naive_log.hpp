// What a recorder should have recorded, worked out by reading every cell at the end of each frame.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include <tabula/recorder.hpp>

namespace model {

class NaiveLog {
public:
    /// Starts a recorder on the world.
    explicit NaiveLog(tabula::World& world);

    void end_frame();
    /// What is wrong with the recording, or nothing.
    std::string compare();

private:
    /// A table, a key and a column. A cell that is NULL is left out.
    using CellName = std::tuple<std::string, std::int64_t, std::string>;
    using Cells = std::map<CellName, tabula::Value>;
    /// Each with its old value and its new.
    using Changes = std::map<CellName, std::pair<tabula::Value, tabula::Value>>;

    Cells read_cells() const;
    /// By frame, for the rows of tabula_changes that keep a condition.
    std::map<std::uint64_t, Changes> read_changes(const std::string& condition) const;
    std::string compare_changes(const std::string& condition,
                                const std::function<bool(std::uint64_t, const CellName&)>& is_wanted) const;

    tabula::World& world_;
    Cells cells_;
    std::vector<std::uint64_t> checksums_;
    std::map<std::uint64_t, Changes> changes_;
    tabula::Recorder recorder_;
};

}  // namespace model
