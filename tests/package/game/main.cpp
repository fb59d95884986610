// A game from outside the project. It uses as many of the libraries as it is told are there.
#include <cstdio>

#include <tabula/tabula.hpp>
#if !defined(WITHOUT_SAVES) && !defined(TWO_FILES)
#include <tabula/sqlite.hpp>
#endif
#ifndef WITHOUT_SERVER
#include <tabula/remote.hpp>
#endif

struct Score {
    int points = 0;
};
TABULA_TABLE(Score, "score", points);

int main() {
    tabula::World world;
    world.spawn(Score{20});
    tabula::Schedule frame{world};
    frame.add("earn",
              [](tabula::Query<Score> scores) { scores.each([](Score& score) { score.points += 11; }); });
    frame.run();
#ifndef WITHOUT_SAVES
    const tabula::Bytes saved = *tabula::save_to_bytes(world);
    world.clear();
    if (!tabula::load(world, saved)) return 1;
#endif
#ifndef WITHOUT_SERVER
    if (!tabula::Server::start(world)->poll()) return 1;
#endif
    frame.run();
    std::puts(world.sql("SELECT points FROM score")->rows[0][0].as_text().c_str());
}
