<?xml version="1.0" encoding="UTF-8"?>
<!-- Jedis, with its pool. A pool's "libraries" replace the properties. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>poolchaos</groupId>
  <artifactId>jedis-driver</artifactId>
  <version>1</version>

  <properties>
    <jedis>8.0.2</jedis>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.json</groupId><artifactId>json</artifactId><version>20260814</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-api</artifactId><version>2.0.20</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>2.0.20</version>
    </dependency>
    <dependency>
      <groupId>redis.clients</groupId><artifactId>jedis</artifactId><version>${jedis}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin><artifactId>maven-dependency-plugin</artifactId><version>3.11.0</version></plugin>
    </plugins>
  </build>
</project>
