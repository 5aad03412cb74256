#include <gmock/gmock.h>

#include "harness/subjects/stacks/dumps.hpp"
#include "harness/subjects/stacks/shown_statement.hpp"

namespace poolchaos {
namespace {

TEST(ShownStatements, HoldNoValue) {
  for (const auto& [engine, sent, shown] : std::vector<std::array<std::string, 3>>{
           {"postgresql", R"(select "a1" from t where b = $1 limit 20)",
            R"(select "a1" from t where b = ? limit ?)"},
           {"postgresql", R"(insert into t values ('c:\', 'hunter'))", "insert into t values (..."},
           {"postgresql", "insert into t values ($x1$hunter$x1$)", "insert into t values (..."},
           {"mariadb", R"(select `a` from t where b = 0x1f and c = "hunter")",
            "select `a` from t where b = ? and c = ..."},
           {"http", "get /api/v2/users/ann", "GET /api/v2/users/..."},
           {"http", "get /ann@example.com", "GET /..."},
           {"http", "post /charges", "POST /charges"},
           {"http", "get /", "GET /"},
           {"http", "request", ""},
           {"redis", "get", "GET"}}) {
    EXPECT_EQ(shown_statement({.text = sent, .is_sql = engine != "http" && engine != "redis"}, engine),
              shown);
  }
}

TEST(NodeFrames, EndWhereAnotherRequestGaveTheConnectionBack) {
  EXPECT_THAT(
      node_frames(
          "Error\n    at Client.query (/s/node_modules/pg/client.js:5:1)\n"
          "    at BoundPool._release (/s/node_modules/pg-pool/index.js:9:1)\n    at other (/s/main.js:3:1)"),
      testing::ElementsAre(testing::Field(&Frame::line, 5)));
}

}  // namespace
}  // namespace poolchaos
