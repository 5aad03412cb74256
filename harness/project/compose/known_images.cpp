#include "harness/project/compose/known_images.hpp"

#include "harness/base/pattern.hpp"

namespace poolchaos {

KnownImage look_up_image(const std::string& image) {
  static const Pattern kName(R"(^(?:[^@]*/)?([^/:@]+)(?::([^@]*))?(?:@.*)?$)");
  static const std::vector<std::pair<Pattern, KnownImage>> kImages{
      {Pattern("postgres|postgresql(-\\d+)?"), {"postgresql", 5432}},
      {Pattern("postgis|pgvector|timescaledb(-ha)?|pgvecto-rs|paradedb|citus|pgautoupgrade|spilo.*"),
       {"postgresql", 5432, "", true}},
      {Pattern("mysql|mysql-server"), {"mysql", 3306}},
      {Pattern("percona|percona-server"), {"mysql", 3306, "", true}},
      {Pattern("mariadb"), {"mariadb", 3306}},
      {Pattern("redis"), {"redis", 6379}},
      {Pattern("valkey|keydb|dragonfly|redis-stack(-server)?|redismod"), {"redis", 6379, "", true}},
      {Pattern("pgbouncer|pgpool|proxysql"), {"pooler"}},
      {Pattern("rabbitmq"), {"image", 5672}},
      {Pattern("memcached"), {"image", 11211}},
      {Pattern("mongo|mongodb(-community-server)?"), {"image", 27017}},
      {Pattern("elasticsearch(-oss)?|opensearch"), {"image", 9200}},
      {Pattern("(cp-)?kafka|redpanda"), {"image", 9092}},
      {Pattern("nats"), {"image", 4222}},
      {Pattern("minio"), {"image", 9000}},
      {Pattern("clickhouse(-server)?"), {"image", 8123}},
      {Pattern("cassandra|scylla"), {"image", 9042}},
      {Pattern("meilisearch"), {"image", 7700}},
      {Pattern("azure-sql-edge|mssql-server.*"), {"image", 1433}},
      {Pattern("mailhog|mailpit|maildev|mailcatcher"), {"image", 1025}},
      {Pattern("smtp|postfix|exim.*"), {"image", 25}},
      {Pattern("nginx|nginx-proxy|traefik|caddy|haproxy|certbot|adminer|phpmyadmin|pgadmin4?|redis-commander|"
               "redisinsight|"
               "mongo-express|prometheus|grafana|kibana|watchtower|.*[-_]exporter"),
       {"tool"}}};
  const Match parts = kName.find(lower_case(image));
  if (!parts) return {};
  if (image.find("/mssql/") != std::string::npos) return {"image", 1433};
  const auto row =
      std::ranges::find_if(kImages, [&](const auto& each) { return each.first.matches(parts[1]); });
  if (row == kImages.end()) return {};
  KnownImage known = row->second;
  static const Pattern kMajor(R"(^(?:pg)?(\d{1,2})\b)");
  static const Pattern kOfPostgres(R"(pg(\d\d))");
  static const Pattern kMajorAndMinor(R"(^(\d{1,2}(?:\.\d{1,2})?)\b)");
  const bool has_own_numbers = known.is_variant && parts[1] != "postgis";
  const Match version = (has_own_numbers      ? kOfPostgres
                         : known.port == 3306 ? kMajorAndMinor
                                              : kMajor)
                            .find(parts[2]);
  if (version && known.engine != "image") known.version = version[1];
  return known;
}

}  // namespace poolchaos
