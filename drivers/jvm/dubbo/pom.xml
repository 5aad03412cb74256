<?xml version="1.0" encoding="UTF-8"?>
<!-- A Spring Boot 1.5 service that serves Dubbo calls from a Druid pool. A pool's "libraries" replace the properties. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>poolchaos</groupId>
  <artifactId>dubbo-driver</artifactId>
  <version>1</version>

  <properties>
    <dubbo>2.6.1</dubbo>
    <druid>1.1.0</druid>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.springframework.boot</groupId><artifactId>spring-boot-dependencies</artifactId><version>1.5.7.RELEASE</version>
        <type>pom</type><scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.json</groupId><artifactId>json</artifactId><version>20260814</version>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework</groupId><artifactId>spring-jdbc</artifactId>
    </dependency>
    <dependency>
      <groupId>com.alibaba</groupId><artifactId>dubbo</artifactId><version>${dubbo}</version>
    </dependency>
    <dependency>
      <groupId>com.alibaba</groupId><artifactId>druid</artifactId><version>${druid}</version>
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>mysql</groupId><artifactId>mysql-connector-java</artifactId><version>5.1.49</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin><artifactId>maven-dependency-plugin</artifactId><version>3.11.0</version></plugin>
    </plugins>
  </build>
</project>
