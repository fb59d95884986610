#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>

namespace tabula::detail {

struct ParsedStatement;

/// SQL's views, each as its CREATE VIEW statement. A snapshot shares them until one changes.
class Views {
public:
    using View = std::shared_ptr<const ParsedStatement>;
    /// By name in lower case.
    using Map = std::map<std::string, View>;

    const Map& all() const {
        static const Map none;
        return map_ != nullptr ? *map_ : none;
    }

    Views share() {
        is_shared_ = true;
        return *this;
    }

    /// Null takes the view away. Returns the one that had the name, or null.
    View exchange(const std::string& key, View view) {
        if (map_ == nullptr || is_shared_) map_ = std::make_shared<Map>(all());
        is_shared_ = false;
        View old = std::exchange((*map_)[key], std::move(view));
        if ((*map_)[key] == nullptr) map_->erase(key);
        return old;
    }

private:
    std::shared_ptr<Map> map_;
    bool is_shared_ = false;
};

}  // namespace tabula::detail
