#pragma once

#include <functional>
#include <string>

#include "harness/lab/wire/sql_messages.hpp"

namespace poolchaos {

/// What a client has just said, as far as that bears on whether it now waits.
struct Utterance {
  /// In rising order. `perhaps` is for what the wire cannot tell.
  enum class Answer { none, perhaps, due };
  enum class Purpose { work, login, ping, ping_or_goodbye, cancel };

  Answer answer = Answer::due;
  Purpose purpose = Purpose::work;
};

/// Follows what a client sends on one connection, message by message. Under TLS it goes by the size of each
/// record's content.
class Requests {
 public:
  /// Gets each whole message after the opening that can be read, with its header. A long one is cut off.
  using OnMessage = std::function<void(std::string_view message)>;

  explicit Requests(Protocol protocol) : protocol_(protocol) {}

  /// Takes the next bytes, and sums up the messages that they belong to.
  Utterance read(std::span<const uint8_t> bytes, const OnMessage& on_message = nullptr);
  bool is_compressed() const { return framing_ == Framing::compressed; }
  bool is_encrypted() const { return framing_ == Framing::tls; }

 private:
  enum class Framing { opening, plain, compressed, tls };

  void choose_framing();
  size_t header_size() const;
  size_t message_size() const;
  Utterance understand(bool is_whole);
  Utterance understand_mysql(bool is_whole);
  Utterance understand_postgresql(bool is_whole);
  Utterance understand_unframed(std::span<const uint8_t> bytes);
  Utterance understand_tls(bool is_whole);
  Utterance understand_encrypted(long content) const;
  uint32_t big_endian(size_t offset, size_t length) const;
  uint32_t little_endian(size_t offset, size_t length) const;

  Protocol protocol_;
  Framing framing_ = Framing::opening;
  /// The start of the message under way, and how many of its bytes have passed.
  std::string head_;
  size_t passed_ = 0;
  bool expects_tls_ = false;
  bool will_compress_ = false;
  bool has_commanded_ = false;
  bool has_changed_cipher_ = false;
  /// What a record adds to its content: TLS 1.3's type and tag, unless the handshake is an older one.
  long tls_overhead_ = 17;
  /// Records of application data so far. TLS 1.3 ends its handshake with one, which is number 0.
  int records_ = 0;
};

}  // namespace poolchaos
