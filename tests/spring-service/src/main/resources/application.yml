spring:
  application:
    name: orders
  datasource:
    url: jdbc:mysql://${DB_HOST:orders-db.internal}:3306/${DB_NAME:poolchaos}?useSSL=false&serverTimezone=UTC
    username: ${DB_USER:poolchaos}
    password: ${DB_PASSWORD:poolchaos}
    hikari:
      pool-name: orders
      maximum-pool-size: 10
      minimum-idle: 5
      connection-timeout: 30000
      idle-timeout: 600000
      max-lifetime: 1800000
      data-source-properties:
        cachePrepStmts: true
        prepStmtCacheSize: 250
