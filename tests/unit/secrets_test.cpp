#include <gmock/gmock.h>

#include "harness/base/error.hpp"
#include "harness/base/passwords.hpp"
#include "harness/scenario/secrets/secret_filter.hpp"
#include "tests/support/story.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const Names kPasswordStatements{
    R"(CREATE USER u IDENTIFIED BY 'ab''example-two')",
    R"(CREATE USER u IDENTIFIED BY 'ab\'example-two')",
    R"(create user u identified by "ab""example-two")",
    R"(CREATE USER u IDENTIFIED BY example-two)",
    "CREATE USER u\nIDENTIFIED /* how */ WITH caching_sha2_password\nBY 'ab' 'example-two'",
    R"(ALTER USER u IDENTIFIED VIA ed25519 USING PASSWORD('example-two'))",
    R"(ALTER USER u IDENTIFIED BY 'new' REPLACE 'example-two')",
    R"(GRANT ALL ON *.* TO u IDENTIFIED BY 'example-two')",
    R"(SET PASSWORD FOR 'u'@'%' = 'example-two')",
    R"(CHANGE MASTER TO MASTER_PASSWORD = 'ab''example-two')",
    R"(UPDATE mysql.user SET authentication_string = 'example-two')",
    R"(CREATE ROLE u LOGIN PASSWORD E'ab\'example-two')",
    R"(ALTER ROLE u ENCRYPTED PASSWORD $tag$ab'example-two$tag$)",
    R"(CREATE USER MAPPING FOR u SERVER s OPTIONS (user 'u', password 'example-two'))",
    R"(DO $$ BEGIN EXECUTE 'ALTER ROLE u PASSWORD ''example-two'''; END $$)"};

TEST(HiddenSecrets, AStatementThatSetsAPasswordGoesWholeAndSoDoItsEchoes) {
  for (const std::string& sql : kPasswordStatements) {
    for (const char* key : {"setup", "query"}) {
      const Json input{{key, sql}};
      const Secrets secrets(input);
      EXPECT_EQ(secrets.hide_in(input).at(key), "***") << sql;
      EXPECT_EQ(secrets.hide_in_text("failed at " + to_text(sql)).find("example"), std::string::npos) << sql;
      EXPECT_THAT(secrets.hide_in_text("near 'ample-two' at line 1"), Not(HasSubstr("ample"))) << sql;
    }
  }
}

TEST(HiddenSecrets, AProgramsOwnStatementIsHiddenInALog) {
  for (const std::string& sql : kPasswordStatements) {
    if (sql.find('\n') != std::string::npos) continue;
    EXPECT_THAT(Secrets(Json()).hide_in_text("STATEMENT: " + sql + "\nnext line"),
                AllOf(Not(HasSubstr("example")), testing::EndsWith("***\nnext line")));
  }
}

TEST(HiddenSecrets, WhatOnlyMentionsAPasswordStays) {
  for (const char* sql : {"CREATE TABLE t (password text, role text DEFAULT 'user')",
                          "SELECT password FROM t WHERE name = 'someone'"}) {
    const Json input{{"setup", sql}};
    EXPECT_EQ(Secrets(input).hide_in(input), input);
  }
  for (const char* line :
       {"Access denied for user 'u'@'h' (using password: YES)",
        R"(password authentication failed for user "u")", "Unknown column 'password' in 'x'",
        "a flow identified by its ports", "PWD=/home/me", "mysql://poolchaos:poolchaos@db"})
    EXPECT_EQ(Secrets(Json()).hide_in_text(line), line);
}

TEST(HiddenSecrets, EncodedFormsAreFound) {
  const Secrets secrets(Json(), {"p@ss \"w\"/\u00e9'd"});
  for (const char* form :
       {"p%40ss%20%22w%22%2F%C3%A9%27d", "p%40ss+%22w%22/%c3%a9'd", R"(p@ss \"w\"\/\u00E9'd)",
        R"(p@ss \\\"w\\\"/\\u00e9'd)", "p@ss \"w\"/\u00e9''d", "p%2540ss%2520%2522w%2522/\u00e9'd"})
    EXPECT_EQ(secrets.hide_in_text(std::string("<") + form + ">"), "<***>");
  EXPECT_EQ(Secrets(Json{{"url", "mysql://u:p%40ssword@h"}}).hide_in_text("<p@ssword>"), "<***>");
}

TEST(HiddenSecrets, AKnownPasswordGoesWholeWhereAnOptionSeemsToEndSooner) {
  EXPECT_EQ(Secrets(Json(), {"open sesame"}).hide_in({{"message", "password=open sesame"}}).at("message"),
            "password=***");
}

TEST(HiddenSecrets, AStreamMayBeDividedAnywhere) {
  const Secrets secrets(Json(), {"hunter 2"});
  const std::string log = "a hunter 2\nb hunter%202 ALTER ROLE u PASSWORD 'other'\nc hunter 2";
  for (size_t cut = 0; cut <= log.size(); ++cut) {
    SecretFilter filter(secrets);
    std::string shown = filter.feed(log.substr(0, cut));
    shown += filter.feed(log.substr(cut));
    EXPECT_EQ(shown + filter.finish(), "a ***\nb *** ***\nc ***") << cut;
  }
}

TEST(HiddenSecrets, ALineWithoutEndIsNotHeldWhole) {
  const Secrets secrets(Json(), {"hunter2"});
  SecretFilter filter(secrets);
  std::string shown;
  for (int each = 0; each < 50'000; ++each) shown += filter.feed("er2 and hunt");
  EXPECT_GT(shown.size(), 300'000U);
  shown += filter.feed("er2");
  EXPECT_EQ((shown + filter.finish()).find("unt"), std::string::npos);
}

TEST(HiddenSecrets, APromptIsShownButNotTheStartOfASecret) {
  const Secrets secrets(Json(), {"hunter2"});
  SecretFilter filter(secrets);
  EXPECT_EQ(filter.feed("$ "), "");
  EXPECT_EQ(filter.hurry(), "$ ");
  filter.feed("is hunte");
  EXPECT_EQ(filter.hurry(), "is ");
  EXPECT_EQ(filter.feed("r2\n"), "***\n");
}

TEST(HiddenSecrets, AScenarioKeepsTheFormThatItsReaderNeeds) {
  const Json input = Json::parse(R"({"settings": {"keepalive": "1000ms"}, "options": ["-Dkey"],
                                     "http": "http://localhost:1000/a?b=1000"})");
  EXPECT_EQ(Secrets(Json(), {"1000", "-Dkey", "localhost"}).hide_in(input),
            Json::parse(R"({"settings": {"keepalive": "1000ms"}, "options": ["-***"],
                            "http": "http://localhost:1000/a?b=***"})"));
}

TEST(HiddenSecrets, BadInputIsRefusedWithoutThem) {
  for (const std::string members :
       {R"("params": {"db_password": "hunter2"}, "duration": "${db_password}")",
        R"("workload": [{"name": "w", "steps": ["ALTER USER u IDENTIFIED BY 'hunter2'"]}])",
        R"("pools": {"p": {"connection": {"password": "hunter2\q"}}})"}) {
    EXPECT_THAT(
        [&] { scenario_from(R"({"version": 1, "checks": [{"kind": "succeeds"}], )" + members + "}"); },
        testing::ThrowsMessage<Error>(AllOf(HasSubstr("test.json:1"), Not(HasSubstr("hunter2")))));
  }
}

TEST(HiddenSecrets, AVariableHoldsOneByItsName) {
  for (const char* name : {"DB_PASSWORD", "AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN", "MYSQL_PWD", "PGPASSWORD",
                           "REDISCLI_AUTH", "STRIPE_KEY", "DB_PASS", "SECRET_KEY_BASE"})
    EXPECT_TRUE(is_secret_variable(name, "example")) << name;
  for (const auto& [name, value] : {std::pair("PWD", "/home/me"),
                                    {"OLDPWD", "/home"},
                                    {"SSH_AUTH_SOCK", "/run/a"},
                                    {"TOKENIZERS_PARALLELISM", "many"},
                                    {"ALLOW_EMPTY_PASSWORD", "true"},
                                    {"TOKEN_TTL", "3600"},
                                    {"DB_PASSWORD_FILE", "/run/secrets/db"}})
    EXPECT_FALSE(is_secret_variable(name, value)) << name;
}

TEST(HiddenSecrets, AHeaderInALogGivesItsValueAwayHoweverLong) {
  const std::string token(3000, 'x');
  for (const auto& [line, shown] : {std::pair("> Authorization: Bearer {}\r", "> Authorization: ***\r"),
                                    {"{{ cookie: 'a=b; id={}', host: 'h' }}", "{ cookie: '***', host: 'h' }"},
                                    {"X-Auth-Token: {}", "X-Auth-Token: ***"},
                                    {"GET /a?token={}&page=2", "GET /a?token=***&page=2"},
                                    {"Unexpected token: }}", "Unexpected token: }"}})
    EXPECT_EQ(Secrets(Json()).hide_in_text(fmt::format(fmt::runtime(line), token)), shown);
}

TEST(HiddenSecrets, AnOrdinaryWordIsHiddenOnlyWhereItStandsByItself) {
  const Secrets secrets(Json(), {"test", "postgres"});
  for (const char* text : {"pytest", "connection-test-query", "jdbc:postgresql://db.test/a"})
    EXPECT_EQ(secrets.hide_in_text(text), text);
  EXPECT_EQ(secrets.hide_in_text("test, u:test@h, u%3Atest and test."), "***, u:***@h, u%3A*** and ***.");
}

}  // namespace
}  // namespace poolchaos
