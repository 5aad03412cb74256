#include <gmock/gmock.h>

#include "harness/lab/wire/wire_protocol.hpp"
#include "tests/support/messages.hpp"

namespace poolchaos {
namespace {

using namespace std::string_literals;
using Due = Utterance::Answer;
using Client = std::unique_ptr<Requests>;
using Aim = Utterance::Purpose;

Utterance say(Client& requests, const std::string& bytes) {
  return requests->read(on_the_wire(bytes), nullptr);
}

std::string tls_record(char type, size_t size) {
  return type + "\3\3\0"s + static_cast<char>(size) + std::string(size, 'x');
}

Client logged_in_to_mysql(const std::string& capabilities) {
  Client requests = wire_protocol_of("mysql").follow();
  EXPECT_EQ(say(requests, mysql_packet(1, capabilities + std::string(28, '\0'))).purpose, Aim::login);
  return requests;
}

const std::string kCloseStatement = mysql_packet(0, "\x19\1\0\0\0"s);

TEST(ClientRequests, MysqlClosesNeedNoAnswerHoweverTheyArePacked) {
  Client requests = logged_in_to_mysql("\0\0\0\0"s);
  EXPECT_EQ(say(requests, kCloseStatement + kCloseStatement).answer, Due::none);
  EXPECT_EQ(say(requests, kCloseStatement + mysql_packet(0, "\3DO 1")).answer, Due::due);
  EXPECT_EQ(say(requests, kCloseStatement.substr(0, 2)).answer, Due::perhaps);
  EXPECT_EQ(say(requests, kCloseStatement.substr(2)).answer, Due::none);
  EXPECT_EQ(say(requests, mysql_packet(0, "\x0e")).purpose, Aim::ping);
  EXPECT_EQ(say(requests, kCloseStatement + mysql_packet(0, "\1")).answer, Due::none);
}

TEST(ClientRequests, MysqlIsReadThroughItsCompression) {
  Client requests = logged_in_to_mysql("\x20\0\0\0"s);
  EXPECT_EQ(say(requests, "\x09\0\0\0\0\0\0"s + kCloseStatement).answer, Due::none);
  EXPECT_EQ(say(requests, "\x05\0\0\0\0\0\0"s + mysql_packet(0, "\x0e")).purpose, Aim::ping);
}

TEST(ClientRequests, PostgresqlWaitsFromItsSync) {
  Client requests = wire_protocol_of("postgresql").follow();
  say(requests, postgresql_message("", "\x04\xd2\x16\x2f"));  // It asks for TLS, and is declined.
  EXPECT_EQ(say(requests, postgresql_message("", "\0\3\0\0user\0u\0\0"s)).purpose, Aim::login);
  EXPECT_EQ(say(requests, postgresql_message("C", "Ss1\0"s)).answer, Due::perhaps);
  EXPECT_EQ(say(requests, postgresql_message("S", "")).answer, Due::due);
  EXPECT_EQ(say(requests, postgresql_message("P", "\0\0\0\0"s) + postgresql_message("S", "")).purpose,
            Aim::ping);
  EXPECT_EQ(say(requests, postgresql_message("Q", "COMMIT\0"s)).purpose, Aim::work);
  EXPECT_EQ(say(requests, postgresql_message("X", "")).answer, Due::none);

  Client cancel = wire_protocol_of("postgresql").follow();
  EXPECT_EQ(say(cancel, postgresql_message("",
                                           "\x04\xd2\x16\x2e"
                                           "pid.key."))
                .purpose,
            Aim::cancel);
}

TEST(ClientRequests, UnderTlsTheHandshakeShowsWhatARecordAdds) {
  // TLS 1.3, and TLS 1.2 with AES-GCM and with ChaCha20.
  for (const auto& [finished, overhead] :
       {std::pair{tls_record(23, 53), 17}, {tls_record(22, 40), 24}, {tls_record(22, 32), 16}}) {
    const auto shake_hands = [&, finished = finished](Client requests) {
      say(requests, tls_record(22, 120));
      say(requests, tls_record(20, 1) + finished);
      return requests;
    };
    Client mysql = shake_hands(logged_in_to_mysql("\0\x08\0\0"s));
    EXPECT_EQ(say(mysql, tls_record(23, 80 + overhead)).purpose, Aim::login);
    EXPECT_EQ(say(mysql, tls_record(23, 5 + overhead)).answer, Due::due);
    EXPECT_EQ(say(mysql, tls_record(23, 9 + overhead)).answer, Due::perhaps);
    EXPECT_EQ(say(mysql, tls_record(23, 12 + overhead)).answer, Due::due);
    EXPECT_EQ(say(mysql, tls_record(23, 2 + overhead)).answer, Due::none);

    Client postgresql = shake_hands(wire_protocol_of("postgresql").follow());
    EXPECT_EQ(say(postgresql, tls_record(23, 16 + overhead)).purpose, Aim::cancel);
    EXPECT_EQ(say(postgresql, tls_record(23, 16 + overhead)).purpose, Aim::work) << "a cancel comes first";
  }
}

}  // namespace
}  // namespace poolchaos
