#include "harness/lab/wire/sql_reader.hpp"

#include <gmock/gmock.h>

#include "harness/lab/wire/sql_text.hpp"
#include "tests/support/messages.hpp"

namespace poolchaos {
namespace {

using namespace std::string_literals;

/// With "(" before one that begins a transaction, and ")" after one that commits.
Names heard(SqlReader& reader, const std::string& bytes) {
  Names texts;
  for (const Statement& each : reader.client_sent(on_the_wire(bytes)))
    texts.push_back((each.begins_transaction ? "(" : "") + each.text + (each.commits ? ")" : ""));
  return texts;
}

SqlReader reader_after_login(const std::string& engine) {
  SqlReader reader(wire_protocol_of(engine));
  heard(reader, engine == "mysql" ? mysql_packet(1, std::string(32, '\0'))
                                  : postgresql_message("", "\0\3\0\0user\0u\0\0"s));
  return reader;
}

TEST(SqlTexts, AreSplitOnlyOutsideQuotesAndComments) {
  EXPECT_EQ(
      statements_in("/* a; */ INSERT\n  INTO t VALUES ('\\'; COMMIT'); # b; c\nCommit;", SqlSyntax::mysql),
      (Names{"insert into t values ('\\'; commit')", "commit"}));
  EXPECT_EQ(statements_in("SELECT $x$; COMMIT$x$, '\\', $1; END --; c", SqlSyntax::postgresql),
            (Names{"select $x$; commit$x$, '\\', $1", "end"}));
}

TEST(SqlTexts, BeginWithWholeWords) {
  EXPECT_TRUE(begins_with("insert into orders(id) values (1)", "insert into orders"));
  EXPECT_FALSE(begins_with("insert into orders_old values (1)", "insert into orders"));
  EXPECT_FALSE(begins_with("set autocommit=1", "commit"));
}

TEST(SqlReaders, FollowMysqlsAutocommit) {
  SqlReader reader = reader_after_login("mysql");
  const auto query = [&](const std::string& sql) { return heard(reader, mysql_packet(0, "\3" + sql)); };
  EXPECT_EQ(query("DELETE FROM t"), Names{"(delete from t)"});
  query("SET autocommit = 0");
  EXPECT_EQ(query("DELETE FROM t; DELETE FROM u; COMMIT"),
            (Names{"(delete from t", "delete from u", "commit)"}));
}

TEST(SqlReaders, WaitForAStatementsLastByte) {
  SqlReader reader = reader_after_login("mysql");
  const std::string packet = mysql_packet(0, "\3COMMIT");
  EXPECT_EQ(heard(reader, packet.substr(0, 8)), Names{});
  EXPECT_EQ(heard(reader, packet.substr(8)), Names{"commit)"});
}

TEST(SqlReaders, CountAPreparedStatementWhenItRuns) {
  SqlReader mysql = reader_after_login("mysql");
  EXPECT_EQ(heard(mysql, mysql_packet(0, "\x16SELECT ?")), Names{});
  mysql.server_sent(on_the_wire(mysql_packet(1, "\0\7\0\0\0"s + std::string(7, '\0'))));
  EXPECT_EQ(heard(mysql, mysql_packet(0, "\x17\7\0\0\0\0"s)), Names{"select ?"});
  EXPECT_EQ(heard(mysql, mysql_packet(0, "\x17\6\0\0\0\0"s)), Names{});

  SqlReader postgresql = reader_after_login("postgresql");
  EXPECT_EQ(heard(postgresql, postgresql_message("P", "S_1\0COMMIT\0\0\0"s)), Names{});
  for (int run = 0; run < 2; ++run)
    EXPECT_EQ(heard(postgresql, postgresql_message("B", "\0S_1\0\0\0"s)), Names{"commit)"});
}

TEST(SqlTexts, AreFoundBehindSettingsAndEveryKindOfComment) {
  for (const char* before : {"SET STATEMENT max_statement_time=5 FOR ", "--\n", "--\ta\n", "/*+ hint */",
                             "# a\n", "/* a */ set statement a=' for ', b=2\nfor /* b */ ",
                             "/*M!100102 SET STATEMENT max_statement_time=1 FOR */ "}) {
    EXPECT_EQ(statements_in(before + "DELETE FROM t"s, SqlSyntax::mysql), Names{"delete from t"}) << before;
  }
  EXPECT_EQ(statements_in("/*!50000 COMMIT */", SqlSyntax::mysql), Names{"commit"});
  EXPECT_EQ(statements_in("SELECT 1--1", SqlSyntax::mysql), Names{"select 1--1"});
  EXPECT_EQ(statements_in("/* a /* b */ c */--d\nCOMMIT", SqlSyntax::postgresql), Names{"commit"});
}

TEST(SqlTexts, ShowWhatTheyReadAndChange) {
  for (const char* read :
       {"select*from t", R"(select "a"from"t")", "(select a from t) union (select 1)",
        "with x as (select a from t for update skip locked) select * from x", "select * from pg_sleep(1)"}) {
    EXPECT_TRUE(reads_rows(read) && !changes_rows(read)) << read;
  }
  EXPECT_FALSE(reads_rows("select ' from '"));
  for (const char* write :
       {"insert ignore into `shop`.`orders`(a) values (1)", R"(update only "orders" set a = 1)",
        "with x as (insert into public.orders values ($1) returning id) select id from x"}) {
    EXPECT_EQ(table_changed_by(write), "orders") << write;
  }
  EXPECT_EQ(without_values("select a1 from t where b = 'x' limit 5"),
            without_values("select a1 from t where b = 'yy' limit 10"));
}

}  // namespace
}  // namespace poolchaos
