#include "plugin.hpp"

namespace test {
namespace {

struct Secret {
    int value;
};
TABULA_TABLE(Secret, "secret", value);

}  // namespace
}  // namespace test

tabula::Status set_other_secret(tabula::World& world, tabula::Entity entity) {
    return world.set(entity, test::Secret{2});
}
