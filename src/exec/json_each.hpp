// json_each(), which gives a row for each value of an array or an object.
#pragma once

#include "exec/matcher.hpp"

namespace tabula::detail {

/// For arguments that read no row.
OperatorPtr make_json_each(const BoundQuery& query, Context& context);
/// For arguments that read the rows joined so far. The ids of its matches hold until its next batch.
std::unique_ptr<Matcher> make_json_each_matcher(JoinSources& sources, const Step& step, Context& context);

}  // namespace tabula::detail
