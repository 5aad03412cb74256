#include "harness/subjects/stacks/dumps.hpp"

#include "harness/base/pattern.hpp"

namespace poolchaos {
namespace {

/// Its lines begin with a thread's heading; a blank one ends it.
Names paragraphs_of_dump(const std::string& output) {
  return split(replaced(replaced(output, "\f", ""), "\n\n", "\f"), '\f');
}

bool has_frame(const DumpedThread& thread, const Pattern& pattern) {
  return std::ranges::any_of(
      thread.frames, [&](const Frame& each) { return pattern.is_in(each.file + " " + each.function); });
}

}  // namespace

std::vector<DumpedThread> python_threads(const std::string& dump) {
  std::vector<DumpedThread> threads;
  const Json all = Json::parse(dump, nullptr, /*allow_exceptions=*/false);
  for (const Json& each : all.is_array() ? all : Json::array()) {
    DumpedThread& thread = threads.emplace_back(DumpedThread{member<int>(each, "os_thread_id").value_or(0)});
    for (const Json& frame : each.value("frames", Json::array()))
      thread.frames.push_back({frame.value("name", ""), frame.value("filename", ""), frame.value("line", 0)});
  }
  return threads;
}

std::vector<DumpedThread> java_threads(const std::string& output) {
  // From Java 19 on the id is decimal.
  static const Pattern kHeading(R"((?m)^".* nid=(0x[0-9a-f]{1,7}|[1-9]\d{0,8}) )");
  static const Pattern kFrame(R"(\n\tat ([^(\s]+)\((?:[^/)]*/)?([^:)]+)(?::(\d{1,9}))?\))");
  std::vector<DumpedThread> threads;
  for (const std::string& text : paragraphs_of_dump(output)) {
    const Match heading = kHeading.find(text);
    if (!heading) continue;
    DumpedThread& thread = threads.emplace_back(DumpedThread{std::stoi(heading[1], nullptr, 0)});
    for (const Match& frame : kFrame.find_all(text))
      thread.frames.push_back({frame[1], frame[2], frame.has(3) ? std::stoi(frame[3]) : 0});
  }
  return threads;
}

std::vector<DumpedThread> goroutines(const std::string& output) {
  static const Pattern kServer(
      R"(\ncreated by (net/http\.\(\*Server\)\.Serve|github\.com/valyala/fasthttp\.\(\*workerPool\)))");
  static const Pattern kHeading(R"((?m)^goroutine \d+ .*\[(IO wait|select)[],])");
  static const Pattern kFrame(R"(\n(\S+)\([^()\n]*\)\n\t(.+?):(\d{1,9})\b)");
  std::vector<DumpedThread> threads;
  for (const std::string& text : paragraphs_of_dump(output)) {
    if (!kHeading.is_in(text)) continue;
    DumpedThread& thread = threads.emplace_back();
    thread.serves_a_request = kServer.is_in(text);
    for (const Match& frame : kFrame.find_all(text))
      thread.frames.push_back({frame[1], frame[2], std::stoi(frame[3])});
  }
  return threads;
}

std::vector<Frame> node_frames(const std::string& stack) {
  static const Pattern kFrame(R"((?m)^ +at (?:async )?(?:([^(\n]*) \()?(file://)?(/.*):(\d{1,9}):\d+\)?$)");
  std::vector<Frame> frames;
  for (const Match& frame : kFrame.find_all(stack)) {
    // A pool that is given a connection back may send a waiting request's query at once, on the giver's
    // stack.
    if (frame[1].ends_with("release") || frame[1].ends_with("releaseConnection")) break;
    frames.push_back({frame[1], frame.has(2) ? url_decoded(frame[3]) : frame[3], std::stoi(frame[4])});
  }
  return frames;
}

bool waits_for_a_pool(const DumpedThread& thread) {
  static const Pattern kBorrowing(
      R"(psycopg_pool/pool\.py (WaitingClient\.)?wait$|sqlalchemy/util/queue\.py (Queue\.)?get$|ConcurrentBag\.borrow$|DruidDataSource\.(take|poll)Last$)");
  // Beneath that function a goroutine may also be connecting.
  const auto first = std::ranges::find_if(
      thread.frames, [](const Frame& each) { return !each.function.starts_with("runtime."); });
  return has_frame(thread, kBorrowing) ||
         (first != thread.frames.end() && first->function == "database/sql.(*DB).conn");
}

bool waits_in_client_of(const DumpedThread& goroutine, const std::string& engine) {
  static const Pattern kOnTheNetwork(R"( internal/poll\.runtime_pollWait$)");
  static const Pattern kPostgres(R"( github\.com/(lib/pq|jackc/pgx|jackc/pgconn)[./])");
  static const Pattern kMysql(R"( github\.com/go-sql-driver/mysql\.)");
  static const Pattern kRedis(R"( github\.com/(redis/go-redis|go-redis/redis|gomodule/redigo)[./])");
  static const Pattern kHttp(R"( net/http\.\(\*(Transport\)\.roundTrip|bodyEOFSignal\)\.Read)$)");
  if (engine == "http") return has_frame(goroutine, kHttp);
  const Pattern* client = engine == "postgresql"                     ? &kPostgres
                          : engine == "redis"                        ? &kRedis
                          : engine == "mysql" || engine == "mariadb" ? &kMysql
                                                                     : nullptr;
  return client != nullptr && has_frame(goroutine, kOnTheNetwork) && has_frame(goroutine, *client);
}

}  // namespace poolchaos
