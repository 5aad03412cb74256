<?xml version="1.0" encoding="UTF-8"?>
<!-- What the reader is compiled against, and what it runs on for a file that has no project. Spring Boot 2.7 is the
     last release that takes both the old and the new way of giving a document its profile. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>poolchaos</groupId><artifactId>jdbc-driver</artifactId><version>1</version>
    <relativePath>../jdbc</relativePath>
  </parent>
  <artifactId>spring-reader</artifactId>

  <dependencies>
    <dependency><groupId>org.yaml</groupId><artifactId>snakeyaml</artifactId><version>1.33</version></dependency>
    <dependency><groupId>org.springframework</groupId><artifactId>spring-jdbc</artifactId><version>5.3.31</version></dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId><artifactId>spring-boot-autoconfigure</artifactId><version>2.7.18</version>
    </dependency>
    <dependency>
      <groupId>com.baomidou</groupId><artifactId>dynamic-datasource-spring-boot-starter</artifactId><version>4.3.1</version>
    </dependency>
  </dependencies>
</project>
