<?xml version="1.0" encoding="UTF-8"?>
<!-- What the driver itself is compiled against. For each pool, from drivers/descriptors,
     harness/host/toolchains/maven.cpp writes a child of this project. Everything here runs on Java 8. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>poolchaos</groupId>
  <artifactId>jdbc-driver</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.springframework</groupId><artifactId>spring-jdbc</artifactId><version>5.3.39</version>
      </dependency>
      <dependency>
        <groupId>org.slf4j</groupId><artifactId>slf4j-api</artifactId><version>2.0.20</version>
      </dependency>
      <dependency>
        <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>2.0.20</version>
      </dependency>
      <dependency>
        <groupId>org.json</groupId><artifactId>json</artifactId><version>20260814</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency><groupId>org.json</groupId><artifactId>json</artifactId></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId></dependency>
    <dependency><groupId>org.springframework</groupId><artifactId>spring-jdbc</artifactId></dependency>
    <dependency>
      <groupId>commons-pool</groupId><artifactId>commons-pool</artifactId><version>1.6</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.agroal</groupId><artifactId>agroal-api</artifactId><version>1.17</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin><artifactId>maven-dependency-plugin</artifactId><version>3.11.0</version></plugin>
    </plugins>
  </build>
</project>
