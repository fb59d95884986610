#include "save/temporary_file.hpp"

#include "sqlite/database.hpp"

namespace tabula::detail {

Status TemporaryFile::create(const std::filesystem::path& target) {
    constexpr unsigned most_at_once = 100;
    const auto stem = static_cast<std::uint32_t>(mix(0, path_text(target.filename())));
    for (unsigned number = 0; number < most_at_once; ++number) {
        TABULA_LET(claimed, claim(target.parent_path() / fmt::format("tabula-{:08x}-{}.tmp", stem, number)));
        if (claimed) return {};
    }
    return fail(ErrorCode::busy, "{} saves to this file are running", most_at_once);
}

}  // namespace tabula::detail
