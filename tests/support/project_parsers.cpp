// The readers of a project's own files, through what `init` does with them.

#include "harness/base/error.hpp"
#include "harness/project/compose/draft_service.hpp"
#include "harness/project/stage.hpp"
#include "harness/scenario/service/app.hpp"
#include "tests/support/parsers.hpp"

namespace poolchaos {
namespace {

const Path kExample = Path(POOLCHAOS_SOURCE) / "examples/service";
constexpr const char* kEnvSecret = "q7-Zk41-never-copied";

/// A copy of the example service, in which that file has that text.
Path project_with(const std::string& name, const std::string& text) {
  static const PrivateFolder temporary(kExample);
  for (const char* each : {"compose.yaml", "Dockerfile"})
    write_file(temporary.path / each, read_file(kExample / each));
  write_file(temporary.path / ".env", fmt::format("DATABASE_PASSWORD={}\n", kEnvSecret));
  write_file(temporary.path / name, text);
  return temporary.path;
}

/// Null if it is refused.
Json drafted_with(const std::string& name, const std::string& input) {
  const Path project = project_with(name, input);
  Json file;
  takes_file(project, [&] {
    std::string source;
    const Draft draft = draft_service({.project = project,
                                       .openapi = name == "openapi.yaml" ? project / name : "",
                                       .har = name == "capture.har" ? project / name : "",
                                       .out = project / "poolchaos.json"},
                                      source);
    const std::string written = to_text(draft.file) + join(draft.left);
    promise(input.find(kEnvSecret) != std::string::npos || written.find(kEnvSecret) == std::string::npos,
            "a secret of .env is in: " + written);
    file = draft.file;
  });
  return file;
}

bool takes_service_file(const std::string& input) {
  const Path project = project_with("poolchaos.json", input);
  return takes_file(project, [&] { load_app(project / "poolchaos.json"); });
}

constexpr const char* kCompose = R"(include: []
x-base: &base { restart: unless-stopped, env_file: [{ path: .env, required: false }] }
services:
  web:
    <<: *base
    build: { context: ., dockerfile: Dockerfile, args: { MODE: "${MODE:-live}" } }
    entrypoint: ["/bin/sh", "-c"]
    command: 'exec server --port "$$PORT"'
    environment: { PORT: 3000, DB_HOST: sql, DSN: "shop:${DATABASE_PASSWORD:?}@tcp(sql:3306)/shop" }
    ports: [{ target: 3000, published: 80 }, "127.0.0.1:9000-9001:9000-9001/tcp"]
    sysctls: [net.ipv4.tcp_retries2=5]
    links: ["sql:mysql"]
  worker: { extends: { service: web }, profiles: [jobs], ports: !reset [] }
  sql:
    image: mariadb:11.4
    environment: { MARIADB_USER: shop, MARIADB_PASSWORD: "$DATABASE_PASSWORD" }
    volumes: ["./Dockerfile:/docker-entrypoint-initdb.d/1.sql:ro", { type: volume, source: data, target: /data }]
    networks: { default: { aliases: [primary] } }
    secrets: [root]
  mail: { image: "axllent/mailpit", expose: [1025], healthcheck: { test: [CMD, "true"] } }
secrets: { root: { file: ./Dockerfile } }
)";

constexpr const char* kDockerfile = R"(ARG BASE=golang:1.23
FROM ${BASE} AS build
COPY --chown=1 ["compose.yaml", "/src/"]
FROM build
ENV PORT=9000 \
    MODE="a b"
EXPOSE $PORT/tcp
RUN <<END
true
END
HEALTHCHECK --interval=5s CMD wget -qO- http://localhost:9000/up
ENTRYPOINT ["server"]
CMD ["serve"]
)";

constexpr const char* kOpenApi = R"(openapi: 3.0.3
servers: [{ url: "http://localhost:8080/{base}", variables: { base: { default: v1 } } }]
paths:
  /seats/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: integer, example: 1 } }]
    get: { operationId: seat, parameters: [{ name: q, in: query, required: true, example: a }] }
  /seats:
    post: { requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/Seat" } } } } }
components:
  schemas:
    Seat:
      allOf: [{ type: object, required: [row, next] }]
      properties: { row: { type: string, enum: [a] }, next: { type: array, items: { $ref: "#/components/schemas/Seat" } } }
)";

constexpr const char* kHar = R"({"log": {"entries": [
{"request": {"method": "POST", "url": "http://localhost:3000/login", "postData":
  {"mimeType": "application/x-www-form-urlencoded", "text": "user=a%40b&password=c+d"}},
 "response": {"status": 200, "content": {"text": "{\"token\": \"t-1234\"}"}}},
{"request": {"method": "PUT", "url": "http://localhost:3000/seats?row=1&key=k", "postData": {"text": "{\"a\": [1]}"},
  "headers": [{"name": "Authorization", "value": "Bearer t-1234"}]}, "response": {"status": 204}}]}})";

}  // namespace

std::vector<ParserUnderTest> project_parsers() {
  using Input = const std::string&;
  return {{"service_file", takes_service_file, {read_file(kExample / "poolchaos.json")}},
          {"compose",
           [](Input input) { return !drafted_with("compose.yaml", input).is_null(); },
           {read_file(kExample / "compose.yaml"), kCompose}},
          {"dockerfile",
           [](Input input) { return drafted_with("Dockerfile", input).contains("command"); },
           {read_file(kExample / "Dockerfile"), kDockerfile}},
          {"env_file",
           [](Input input) { return !drafted_with(".env", input).is_null(); },
           {"# One\nexport A='x y'\nB=\"${A:-z}\\n\nw\" # Two\nDATABASE_PASSWORD: ${B:+${A}}$$\nC\n"}},
          {"openapi", [](Input input) { return !drafted_with("openapi.yaml", input).is_null(); }, {kOpenApi}},
          {"har", [](Input input) { return !drafted_with("capture.har", input).is_null(); }, {kHar}}};
}

}  // namespace poolchaos
