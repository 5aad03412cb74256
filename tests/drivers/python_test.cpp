#include "tests/drivers/library_driver.hpp"

namespace poolchaos {
namespace {

const std::string kSqlalchemy = R"("driver": "sqlalchemy")";
const std::string kOverPsycopg2 = kSqlalchemy + R"(, "connector": "psycopg2")";

class PythonOnBothProtocols : public LibraryDriver {};
class PythonOnMariadb : public LibraryDriver {};
class PythonOnMysql : public LibraryDriver {};
class PythonOnPostgresql : public LibraryDriver {};

TEST_P(PythonOnBothProtocols, Conforms) {
  Names skipped{"statement-timeout", "transaction-timeout"};
  if (engine() == "postgresql") skipped.emplace_back("socket-timeout");
  expect_conforms(kSqlalchemy, skipped);
}

TEST_P(PythonOnPostgresql, ConformsOverPsycopg2) {
  expect_conforms(kOverPsycopg2, {"socket-timeout", "statement-timeout", "transaction-timeout"});
}

TEST_P(PythonOnBothProtocols, TakesTheNativeTimeoutsThatAProofWrites) {
  expect_takes_native_timeouts(kSqlalchemy);
}

TEST_P(PythonOnBothProtocols, TellsTheConnectTimeoutFromTheKernel) {
  expect_tells_connect_from_kernel(kSqlalchemy);
}

TEST_P(PythonOnPostgresql, TellsTheConnectTimeoutFromTheKernelOverPsycopg2) {
  expect_tells_connect_from_kernel(kOverPsycopg2);
}

TEST_P(PythonOnMysql, LogsIn) {
  expect_works(kSqlalchemy);
}

TEST_P(PythonOnMariadb, ReportsTheLibrarysDefaults) {
  expect_works(kSqlalchemy);
  EXPECT_EQ(effective("max_size"), 15);
  EXPECT_EQ(effective("timeouts"), Json::parse(R"({"acquire": 30000, "connect": 10000})"));
}

TEST_P(PythonOnPostgresql, WarnsOfAValueThatTheLibraryChanges) {
  expect_works(kSqlalchemy + R"(, "settings": {"max_overflow": -1}, "connection": {"connect_timeout": 1})");
  EXPECT_EQ(effective("max_size"), Json());
  EXPECT_EQ(effective("timeouts").at("connect"), 2000);
  EXPECT_THAT(warnings(), testing::ElementsAre("connect_timeout is 2, not 1"));
}

TEST_P(PythonOnMariadb, RefusesWhatItCannotFollow) {
  expect_refused(kSqlalchemy + R"(, "settings": {"pool_preping": true})", R"(did you mean "pool_pre_ping"?)");
  expect_refused(kSqlalchemy + R"(, "settings": {"pool_recycle": "1m"})", "must be a number of seconds");
  expect_refused(kSqlalchemy + R"(, "connection": {"readTimeout": 1})", R"(did you mean "read_timeout"?)");
  expect_refused(kSqlalchemy + R"(, "connection": {"read_timeout": "1s"})", "pymysql refuses read_timeout");
  expect_refused(kSqlalchemy + R"(, "max_size": 2, "settings": {"pool_size": 2})",
                 "max_size and settings.pool_size");
  expect_refused(kSqlalchemy + R"(, "defects": ["leak"])", R"(no defect "leak")");
}

TEST_P(PythonOnPostgresql, RefusesWhatLibpqCannotFollow) {
  expect_refused(kSqlalchemy + R"(, "timeouts": {"connect": "2500ms"})", "timeouts.connect is not supported");
  expect_refused(kSqlalchemy + R"(, "connection": {"host": "other.test"})", "connection.host cannot be set");
  expect_refused(kOverPsycopg2 + R"(, "connection": {"keepalive_idle": 9})",
                 R"(did you mean "keepalives_idle"?)");
}

TEST_P(PythonOnMariadb, RunsTheVersionsAskedFor) {
  expect_works(kSqlalchemy + R"(, "libraries": {"SQLAlchemy": "1.4.54", "pymysql": "1.0.2"})");
  EXPECT_EQ(version_of("sqlalchemy"), "1.4.54");
  EXPECT_EQ(version_of("pymysql"), "1.0.2");
}

TEST_P(PythonOnMariadb, TakesFurtherDependenciesButNoSlips) {
  expect_works(kSqlalchemy + R"(, "libraries": {"typing_extensions": "4.15.0"})");
  expect_refused(kSqlalchemy + R"(, "libraries": {"typing_extensions": "0.0.404"})",
                 "typing-extensions==0.0.404");
  expect_refused(kSqlalchemy + R"(, "libraries": {"sqlalchemi": "2.0.0"})", "uses no library");
}

TEST_P(PythonOnMariadb, SaysWhatIsMissing) {
  expect_refused(kSqlalchemy + R"(, "libraries": {"sqlalchemy": "1.4.999"})",
                 "cannot install sqlalchemy==1.4.999");
  expect_refused(kSqlalchemy + R"(, "libraries": {"psycopg2": "2.9.9"})", R"(uses no library "psycopg2")");
  variables["POOLCHAOS_PYTHON"] = write("python", "#!/bin/sh\nexit 1\n", true);
  expect_refused(kSqlalchemy, "install Python 3.10 or later with pip");
}

TEST_P(PythonOnMariadb, StaysUsableWhenShutdownRaces) {
  EXPECT_EQ(outcome_of_race(kSqlalchemy), "o");
  EXPECT_EQ(events("connection_opened").size(), 2U);
}

TEST_P(PythonOnMariadb, RunsOnTheWarpClock) {
  expect_fifteen_minute_hang(kSqlalchemy);
}

INSTANTIATE_TEST_SUITE_P(On, PythonOnBothProtocols, testing::Values("mariadb", "postgresql"), kNamedByValue);
INSTANTIATE_TEST_SUITE_P(On, PythonOnMariadb, testing::Values("mariadb"), kNamedByValue);
INSTANTIATE_TEST_SUITE_P(On, PythonOnMysql, testing::Values("mysql"), kNamedByValue);
INSTANTIATE_TEST_SUITE_P(On, PythonOnPostgresql, testing::Values("postgresql"), kNamedByValue);

}  // namespace
}  // namespace poolchaos
