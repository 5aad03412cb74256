#include "harness/scenario/service/app.hpp"
#include "harness/scenario/service/references.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Init : public Workspace {
 protected:
  /// With its keys in any order.
  nlohmann::json drafted(const Names& options = {}) {
    remove(folder / "poolchaos.json");
    Names arguments{"init"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    EXPECT_EQ(poolchaos(arguments), 0) << output;
    return nlohmann::json::parse(read_file(folder / "poolchaos.json"));
  }

  /// As the lab would be given it.
  Json as_run() const {
    Names secrets;
    return with_values(load_app(folder / "poolchaos.json"), secrets);
  }

  static nlohmann::json like(const char* text) { return nlohmann::json::parse(text); }
};

TEST_F(Init, GivesTheExampleAllButItsLoginRequestsAndRoutes) {
  for (const char* file : {"compose.yaml", "Dockerfile", "tickets.py"})
    copy_file(kSource / "examples/service" / file, folder / file);
  auto wanted = nlohmann::json::parse(read_file(kSource / "examples/service/poolchaos.json"));
  wanted.erase("login");
  wanted["requests"] = wanted["dependencies"]["mail"]["routes"] = like("{}");
  EXPECT_EQ(drafted(), wanted);
  EXPECT_THAT(output, AllOf(HasSubstr(R"(give "mail" its "routes")"), HasSubstr(R"(add "requests")")));

  const std::string before = read_file(folder / "poolchaos.json");
  EXPECT_EQ(poolchaos({"exec", "gate", "--app", "poolchaos.json"}), 2);
  EXPECT_THAT(output, HasSubstr(R"("requests" is empty)"));
  EXPECT_EQ(poolchaos({"init"}), 2);
  EXPECT_EQ(read_file(folder / "poolchaos.json"), before);
  EXPECT_EQ(poolchaos({"init", "--out", "ci/service.json"}), 0);
  EXPECT_EQ(load_app(folder / "ci/service.json").at("folder"), folder.string() + "/");
}

TEST_F(Init, MergesFilesAndInterpolatesAsComposeDoes) {
  write("base.yml",
        "services:\n  common:\n    image: shop:${TAG-1}\n    environment: {FROM_BASE: 010, GONE: x, SHARED: "
        "base}\n");
  write("docker-compose.yml", R"(x-a: &a {FIRST: a, SHARED: a}
x-b: &b {FIRST: b, SECOND: yes}
services:
  web:
    extends: {file: base.yml, service: common}
    command: serve --title "a b" 'it''s'
    env_file: [web.env, {path: none.env, required: false}]
    environment:
      <<: [*a, *b]
      BOTH: ${EMPTY:-one}${EMPTY-two}${SET:+three}${UNSET:-${SET}}$SET$$HOME
      PASSED:
      SHELLS: $${HOME}
    sysctls: [net.ipv4.tcp_retries2=5]
  tools: {image: tools, profiles: [debug]}
)");
  write("docker-compose.override.yml",
        "services:\n  web:\n    environment:\n      SHARED: over\n      GONE: !reset null\n");
  write(".env",
        "\xEF\xBB\xBF# Saved on Windows\r\nexport SET='v # 1'\r\nEMPTY=\r\nTAG=\"2\" # the "
        "tag\r\nPASSED=${TAG}.0\r\n");
  write("web.env", "FIRST=file\nLINES=\"a\\nb\nc\"\n");
  const auto file = drafted();
  EXPECT_EQ(file.at("image"), "shop:2");
  EXPECT_EQ(file.at("command"), like(R"(["serve", "--title", "a b", "its"])"));
  EXPECT_EQ(file.at("sysctl"), like(R"({"net.ipv4.tcp_retries2": "5"})"));
  EXPECT_EQ(nlohmann::json(as_run().at("env")),
            like(R"({"FROM_BASE": "010", "SHARED": "over", "FIRST": "a", "SECOND": "yes", "LINES": "a\nb\nc",
    "BOTH": "onethreev # 1v # 1$HOME", "PASSED": "2.0", "SHELLS": "${HOME}"})"));
}

TEST_F(Init, ReadsAnyKindOfLineEnd) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    write("compose.yaml", replaced("# The shop\nservices:\n  web:\n    image: shop:${TAG}\n", "\n", end));
    write(".env", replaced("TAG=2\nOTHER=3\n", "\n", end));
    EXPECT_EQ(drafted().at("image"), "shop:2");
  }
}

TEST_F(Init, RefersToSecretsAndCopiesNone) {
  write("compose.yaml", R"(services:
  web:
    image: shop
    env_file: web.env
    environment: ["DATABASE_URL=mysql://shop:${DB_PASSWORD}@sql:3307/shop", REPORTS_URL]
  db:
    image: mariadb:11.4
    container_name: sql
    environment: {MARIADB_USER: shop, MARIADB_PASSWORD: "${DB_PASSWORD}", MARIADB_DATABASE: shop}
  cache:
    image: redis:7-alpine
    command: [sh, -c, "redis-server --requirepass $$PASSWORD"]
    env_file: cache.env
)");
  write(".env", "DB_PASSWORD=hidden-1\nREPORTS_URL=postgres://reader:hidden-2@reports.example.com/sales\n");
  write("web.env",
        "STRIPE=sk_live_hidden3a8f7c6d5e4b3a291\nPASSWORD=hidden-4\nCACHE_HOST=cache\nCACHE_PASSWORD=hidden-"
        "5\n");
  write("cache.env", "PASSWORD=hidden-5\n");
  const auto file = drafted();
  EXPECT_THAT(file.dump() + output, Not(HasSubstr("hidden")));
  EXPECT_EQ(file.at("env").at("REPORTS_URL"), "postgres://reader:poolchaos@reports.example.com/sales");
  EXPECT_EQ(as_run().at("env").at("STRIPE"), "sk_live_hidden3a8f7c6d5e4b3a291");
  EXPECT_EQ(nlohmann::json(as_run().at("dependencies")), like(R"({
    "db": {"engine": "mariadb", "version": "11.4", "user": "shop", "password": "hidden-1", "database": "shop", "port": 3307, "names": ["sql"]},
    "cache": {"engine": "redis", "version": "7", "password": "hidden-5"},
    "reports": {"engine": "postgresql", "names": ["reports.example.com"], "user": "reader", "password": "poolchaos", "database": "sales"}})"));
}

TEST_F(Init, KnowsASecretByItsPlaceOrItsForm) {
  write("compose.yaml", R"(services:
  web:
    image: shop
    env_file: .env
    command: serve --password ${MAGIC}
    environment: {DATABASE_URL: "postgres://postgres:${MAGIC}@db/postgres"}
    healthcheck: {test: "curl -f http://localhost:8080/health?token=${HEALTH_TOKEN}"}
  db: {image: postgres, environment: [POSTGRES_PASSWORD=$MAGIC]}
)");
  write(".env", "MAGIC=hidden!a\nHEALTH_TOKEN=hidden-b\nSALES=app:hid/den@tcp(sales.example.com)/app\n");
  const auto file = drafted();
  EXPECT_THAT(file.dump() + output, Not(HasSubstr("hid")));
  EXPECT_EQ(file.at("env").at("SALES"), "app:poolchaos@tcp(sales.example.com)/app");
  EXPECT_EQ(as_run().at("ready"), "http://localhost:8080/health?token=hidden-b");
  EXPECT_EQ(as_run().at("command").back(), "hidden!a");
}

TEST_F(Init, FindsTheServiceAmongOthersAndSaysWhatIsLeft) {
  make_directories(folder / "api/sql");
  write("api/sql/1.sql", "CREATE TABLE t (a int);");
  write("api/start", "#!/bin/sh\n", true);
  write("api/Dockerfile",
        "FROM node AS base\nWORKDIR /code\nCOPY . .\nENV MODE=live \\\n  PATH=/code/bin\nCMD "
        "[\"/code/start\"]\nFROM base AS tests\nCMD npm test\n");
  write("compose.yml", R"(services:
  proxy: {image: "nginx:1", ports: ["80:80"], depends_on: [api]}
  worker: {build: api, depends_on: [db, queue]}
  api:
    build: {context: api, target: base}
    ports: ["127.0.0.1:80:3000"]
    environment: {QUEUE: "amqp://queue:5673", USERS_URL: "http://users:9000", BASE_URL: "https://shop.example.com", SMTP_HOST: smtp.example.com, REGION: $REGION}
    depends_on: {db: {condition: service_healthy}, flyway: {condition: service_completed_successfully}}
  users: {build: users}
  flyway: {image: flyway/flyway}
  queue: {image: "rabbitmq:3-management"}
  db: {image: "postgis/postgis:16-3.4", volumes: ["./api/sql:/docker-entrypoint-initdb.d:ro"]}
)");
  EXPECT_EQ(drafted(), like(R"({"version": 1, "folder": "api", "command": ["./start"], "requests": {},
    "env": {"QUEUE": "amqp://queue:5673", "USERS_URL": "http://users:9000", "BASE_URL": "https://shop.example.com", "SMTP_HOST": "smtp.example.com", "REGION": "", "MODE": "live"},
    "dependencies": {"users": {"engine": "http", "routes": {}, "port": 9000}, "queue": {"engine": "image", "image": "rabbitmq:3-management", "port": 5673},
                     "db": {"engine": "postgresql", "version": "16", "user": "postgres", "database": "postgres", "setup": ["sql/1.sql"]}}})"));
  EXPECT_THAT(output,
              AllOf(HasSubstr(R"(one-shot service "flyway")"), HasSubstr("SMTP_HOST names smtp.example.com"),
                    HasSubstr("REGION is not set"), HasSubstr("plain PostgreSQL stands in"),
                    HasSubstr("calls them: worker."), HasSubstr("localhost:3000")));
  EXPECT_EQ(poolchaos({"check", "poolchaos.json"}), 0) << output;
}

TEST_F(Init, WritesAStarterWithNoComposeFile) {
  EXPECT_EQ(drafted().at("dependencies"), like(R"({"db": {"engine": "postgresql"}})"));
  EXPECT_THAT(output, HasSubstr(R"(add the "command")"));
  EXPECT_EQ(poolchaos({"check", "poolchaos.json"}), 0) << output;
}

TEST_F(Init, NamesThePlaceOfBadInputAndWritesNothing) {
  for (const auto& [text, words] : std::map<std::string, std::string>{
           {"services:\n  web:\n   image: a\n  ports: [\n", "compose.yaml:5: not valid YAML"},
           {"services:\n  web:\n    image: ${TAG\n",
            "compose.yaml:3: services.web.image: a \"${\" has no \"}\""},
           {"services:\n  web: {extends: web}\n", "extend one another in a circle"},
           {"services:\n  web: {image: a}\n  web: {image: b}\n", "compose.yaml:3: duplicate key \"web\""},
           {"services:\n  web:\n    environment: [{A: b}]\n",
            "compose.yaml:3: services.web.environment: Compose takes no such value"},
           {"services:\n  web:\n    build:\n", R"(services.web: it has neither an "image" nor a "build")"},
           {"services:\n  web:\n    build:\n      target:\n",
            "services.web.build: Compose takes no such value"},
           {"a: &a [*a]\n", "go round in a circle"},
           {"name: shop\n", R"(there are no "services")"}}) {
    write("compose.yaml", text);
    EXPECT_EQ(poolchaos({"init"}), 2) << text;
    EXPECT_THAT(output, HasSubstr(words));
  }
  write("compose.yaml", "services: {web: {image: a}}");
  write(".env", "A=1\nPASSWORD=\"hidden\n");
  EXPECT_EQ(poolchaos({"init"}), 2);
  EXPECT_THAT(output, AllOf(HasSubstr(".env:2: expected NAME=VALUE"), Not(HasSubstr("hidden"))));
  EXPECT_FALSE(exists(folder / "poolchaos.json"));
}

TEST_F(Init, TakesRequestsFromOpenApi) {
  write("openapi.yaml", R"(openapi: 3.0.3
servers: [{url: "http://localhost:9000/v1"}]
paths:
  /pets:
    get: {operationId: listPets, parameters: [{name: limit, in: query, required: true, schema: {type: integer, default: 5}}]}
    post: {requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}}
  /pets/{id}:
    get: {parameters: [{name: id, in: path, required: true}]}
    delete: {}
components:
  schemas:
    Pet:
      required: [id, kind, name, age]
      properties: {id: {type: string, readOnly: true}, kind: {type: string, enum: [cat]}, name: {type: string}, age: {type: integer}, note: {type: string}}
)");
  EXPECT_EQ(drafted().at("requests"), like(R"({"listPets": "http://localhost:9000/v1/pets?limit=5",
    "post-pets": {"url": "http://localhost:9000/v1/pets", "method": "POST", "body": {"kind": "cat", "name": "{tag}", "age": 1}}})"));
  EXPECT_THAT(output, HasSubstr("1 of the GET and POST operations is left out"));
}

TEST_F(Init, TakesALoginAndRequestsFromACaptureWithoutItsSecrets) {
  write("shop.har", R"({"log": {"entries": [
    {"request": {"method": "GET", "url": "https://shop.example/login"}, "response": {"status": 200, "content": {"text": "<input name=\"csrf\" value=\"hidden1\">"}}},
    {"request": {"method": "POST", "url": "https://shop.example/login", "postData": {"mimeType": "application/x-www-form-urlencoded", "text": "user=ann+lee&password=hidden2&csrf=hidden1"}},
     "response": {"status": 200, "content": {"text": "{\"data\": {\"jwt\": \"hidden3\"}}"}}},
    {"request": {"method": "GET", "url": "https://shop.example/app.js"}, "response": {"status": 200}},
    {"request": {"method": "GET", "url": "https://shop.example/feeds/hidden81884c7d659a2feaa0.xml"}, "response": {"status": 200}},
    {"request": {"method": "PUT", "url": "https://shop.example/me", "postData": {"text": "{\"password\": {\"new\": \"hidden\"}, \"token\": 482913}"}}, "response": {"status": 200}},
    {"request": {"method": "GET", "url": "https://fonts.example/all"}, "response": {"status": 200}},
    {"request": {"method": "GET", "url": "https://shop.example/orders?page=2&token=hidden4",
                 "headers": [{"name": "Authorization", "value": "Bearer hidden3"}, {"name": "Cookie", "value": "id=hidden5"}]}, "response": {"status": 200}}]}})");
  const auto file = drafted({"--har", "shop.har"});
  EXPECT_THAT(file.dump() + output, Not(HasSubstr("hidden")));
  EXPECT_EQ(file.at("login"),
            like(R"([{"url": "http://localhost:8080/login", "save": {"csrf": {"input": "csrf"}}},
    {"url": "http://localhost:8080/login", "method": "POST", "form": {"user": "ann lee", "password": "${SERVICE_PASSWORD}", "csrf": "{csrf}"},
     "save": {"authorization": {"json": "/data/jwt"}}}])"));
  EXPECT_EQ(
      file.at("requests"),
      like(
          R"({"put-me": {"url": "http://localhost:8080/me", "method": "PUT", "body": {"password": {"new": "${SERVICE_NEW_PASSWORD}"}, "token": "${SERVICE_TOKEN}"}},
    "get-orders": {"url": "http://localhost:8080/orders?page=2", "headers": {"Authorization": "Bearer {authorization}"}}})"));
}

}  // namespace

}  // namespace poolchaos
