#include "tests/support/parsers.hpp"

#include "drivers/reference/protocol/messages.hpp"
#include "harness/base/error.hpp"
#include "harness/host/plan.hpp"
#include "harness/job/outbox.hpp"
#include "harness/judge/judge.hpp"
#include "harness/lab/wire/sql_reader.hpp"
#include "harness/subjects/stacks/dumps.hpp"

namespace poolchaos {
namespace {

const Path kTree = POOLCHAOS_SOURCE;

bool takes_scenario(const std::string& input) {
  return takes_file("input", [&] { load_scenario(Document::parse(input, "/nowhere/input.json"), {}); });
}

bool takes_pool(const std::string& input) {
  return takes_file("input", [&] { read_pool(Node(Document::parse(input, "/nowhere/input.json")), "p"); });
}

/// `report` turns any exception into an error for that run, so this must only not crash.
bool takes_history(const std::string& input) {
  static const Scenario scenario =
      read_resolved(Document::load(kTree / "tests/stored/version-1/scenario.json")->root, "stored");
  try {
    History history;
    EventBatch batch;
    for (const Event& event : batch.read(input.substr(0, input.rfind('\n') + 1))) history.add(event);
    timeline_data(scenario, history, judge_run(scenario, history));
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

bool takes_packet(const std::string& input) {
  const std::vector<uint8_t> packet(input.begin(), input.end());
  const auto segment = parse_segment(packet);
  if (!segment) return false;
  promise(segment->opening.size() <= segment->payload, "more was captured than was sent");
  for (const EngineKind& engine : kEngines) {
    const WireProtocol& protocol = wire_protocol_of(engine.name);
    // The first time it is a login.
    SqlReader reader(protocol);
    reader.client_sent(segment->opening);
    reader.client_sent(segment->opening);
    reader.server_sent(segment->opening);
    to_text(protocol.error_in(*segment));
  }
  return true;
}

std::string packet_with(const std::string& payload) {
  const std::vector<uint8_t> headers = forge_reset({}, false, 1);
  std::string packet = std::string(headers.begin(), headers.end()) + payload;
  packet[3] = static_cast<char>(packet.size());
  return packet;
}

bool takes_lab_output(const std::string& input) {
  try {
    Inbox([](const std::string& file, std::string_view /*bytes*/) {
      promise(file.find('/') == std::string::npos && file != "..", "a file outside the run's folder");
    }).feed(input);
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool takes_request(const std::string& input) {
  try {
    return !reference::parse_request(input).refusal;
  } catch (const std::exception&) {
    return false;
  }
}

/// The input is all that passes on one connection. A byte of 0xFE ends what one side sends in its turn.
bool takes_conversation(const std::string& input) {
  bool is_understood = false;
  for (const EngineKind& engine : kEngines) {
    const WireProtocol& protocol = wire_protocol_of(engine.name);
    protocol.preamble_size(input);
    SqlReader reader(protocol);
    bool is_client = true;
    for (const std::string& turn : split(input, '\xFE')) {
      const std::vector<uint8_t> bytes(turn.begin(), turn.end());
      if (std::exchange(is_client, !is_client)) {
        for (const Statement& each : reader.client_sent(bytes)) {
          is_understood |= reads_rows(each.text) || !table_changed_by(each.text).empty();
          without_values(each.text);
        }
      } else {
        reader.server_sent(bytes);
        const Segment segment{.payload = static_cast<uint32_t>(bytes.size()), .opening = bytes};
        protocol.error_in_rest(segment);
        protocol.refusal_in(segment);
        is_understood |= !protocol.pushes_in(segment).empty();
      }
    }
  }
  return is_understood;
}

/// A service's own output is mixed in with these, so nothing may be thrown.
bool takes_stack_dump(const std::string& input) {
  size_t frames = node_frames(input).size();
  for (const auto& read : {java_threads, goroutines}) {
    for (const DumpedThread& thread : read(input)) frames += thread.frames.size();
  }
  return frames > 0;
}

Names texts_in(const Names& folders) {
  Names texts;
  for (const std::string& folder : folders) {
    for (const Path& file : list_files({kTree / folder})) texts.push_back(read_file(file));
  }
  return texts;
}

std::vector<ParserUnderTest> lab_parsers() {
  using namespace std::string_literals;
  return {
      {"scenario", takes_scenario,
       texts_in({"scenarios/basics", "scenarios/warp", "scenarios/programs/http-service.json"})},
      {"pool", takes_pool, texts_in({"scenarios/pools"})},
      {"history", takes_history, texts_in({"tests/stored/version-1/history.jsonl"})},
      {"packet",
       takes_packet,
       {packet_with("\x0e\0\0\x01\xff\x0a\x05#HY000nope!"s),
        packet_with("E\0\0\0\x16SERROR\0C25006\0Mno\0\0"s)}},
      {"lab_output", takes_lab_output, {"3 history.jsonl\nabc0 .end\n"}},
      {"driver_request",
       takes_request,
       {R"({"id":1,"op":"query","worker":0,"slot":0,"sql":"SELECT 1","timeout":5})"}},
      {"conversation",
       takes_conversation,
       {"\0\0\0\x09\0\x03\0\0\0\xFE"
        "Z\0\0\0\x05I\xFE"
        "Q\0\0\0\x1eupdate \"a\".b /**/ set c=$$\0"s,
        "\x04\0\0\x01\0\x02\0\0\xFE\x01\0\0\x02\0\xFE\x18\0\0\0\x03select '\\'' from `a` #b"s,
        "*3\r\n$5\r\nBLPOP\r\n$1\r\na\r\n$1\r\n5\r\n\xFE*3\r\n$7\r\nmessage\r\n$1\r\na\r\n$1\r\nb\r\n"s}},
      {"stack_dump",
       takes_stack_dump,
       {"\"main\" #1 prio=5 tid=0x7f nid=0x1a runnable\n\tat a.B.get(B.java:3)\n\n",
        "goroutine 7 [IO wait]:\nmain.get(0x1)\n\t/a/b.go:3 +0x1\n\n", "Error\n    at get (/a/b.js:3:5)\n"}}};
}

}  // namespace

void promise(bool is_kept, const std::string& what) {
  if (!is_kept) throw std::logic_error(what);
}

bool takes_file(const std::string& place, const std::function<void()>& read) {
  try {
    read();
    return true;
  } catch (const Error& problem) {
    promise(std::string(problem.what()).find(place) != std::string::npos,
            std::string("no file is named in: ") + problem.what());
    return false;
  }
}

const std::vector<ParserUnderTest>& parsers_under_test() {
  static const std::vector<ParserUnderTest> parsers = [] {
    std::vector<ParserUnderTest> all = lab_parsers();
    std::ranges::copy(project_parsers(), std::back_inserter(all));
    return all;
  }();
  return parsers;
}

}  // namespace poolchaos
