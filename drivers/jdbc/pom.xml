<?xml version="1.0" encoding="UTF-8"?>
<!-- The default version of every library, and what the driver itself is compiled against. For each pool,
     harness/toolchains/maven.cpp writes a child of this project. Everything here runs on Java 17. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>poolchaos</groupId>
  <artifactId>jdbc-driver</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>com.zaxxer</groupId><artifactId>HikariCP</artifactId><version>7.1.0</version>
      </dependency>
      <dependency>
        <groupId>com.alibaba</groupId><artifactId>druid</artifactId><version>1.2.28</version>
      </dependency>
      <dependency>
        <groupId>com.jolbox</groupId><artifactId>bonecp</artifactId><version>0.8.0.RELEASE</version>
      </dependency>
      <dependency>
        <groupId>org.apache.commons</groupId><artifactId>commons-dbcp2</artifactId><version>2.14.0</version>
      </dependency>
      <dependency>
        <groupId>commons-pool</groupId><artifactId>commons-pool</artifactId><version>1.6</version>
      </dependency>
      <dependency>
        <groupId>com.mchange</groupId><artifactId>c3p0</artifactId><version>0.14.1</version>
      </dependency>
      <dependency>
        <groupId>org.apache.tomcat</groupId><artifactId>tomcat-jdbc</artifactId><version>11.0.29</version>
      </dependency>
      <dependency>
        <groupId>com.mysql</groupId><artifactId>mysql-connector-j</artifactId><version>26.10.0</version>
      </dependency>
      <dependency>
        <groupId>org.mariadb.jdbc</groupId><artifactId>mariadb-java-client</artifactId><version>4.0.0</version>
      </dependency>
      <dependency>
        <groupId>org.postgresql</groupId><artifactId>postgresql</artifactId><version>42.7.15</version>
      </dependency>
      <dependency>
        <groupId>org.springframework</groupId><artifactId>spring-jdbc</artifactId><version>7.1.0</version>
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
      <groupId>commons-pool</groupId><artifactId>commons-pool</artifactId><scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin><artifactId>maven-dependency-plugin</artifactId><version>3.11.0</version></plugin>
    </plugins>
  </build>
</project>
