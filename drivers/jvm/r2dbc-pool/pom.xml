<?xml version="1.0" encoding="UTF-8"?>
<!-- r2dbc-pool. The connector is added from the descriptor, with the Reactor that it needs. A pool's "libraries" replace the properties. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>poolchaos</groupId>
  <artifactId>r2dbc-pool-driver</artifactId>
  <version>1</version>

  <properties>
    <r2dbc-pool>1.0.2.RELEASE</r2dbc-pool>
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
      <groupId>io.r2dbc</groupId><artifactId>r2dbc-pool</artifactId><version>${r2dbc-pool}</version>
      <exclusions>
        <exclusion><groupId>io.projectreactor</groupId><artifactId>reactor-core</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.projectreactor.netty</groupId><artifactId>reactor-netty-core</artifactId><version>1.3.0</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin><artifactId>maven-dependency-plugin</artifactId><version>3.11.0</version></plugin>
    </plugins>
  </build>
</project>
