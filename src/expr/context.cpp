#include "expr/context.hpp"

#include "base/error.hpp"

namespace tabula::detail {

bool Context::admit_text(std::size_t size) {
    if (size > max_value_size)
        fail(detail::fail(ErrorCode::limit, "a text would be longer than {} bytes", max_value_size));
    return proceed();
}

}  // namespace tabula::detail
