<?xml version="1.0" encoding="UTF-8"?>
<!-- Lettuce, on the native transport, without which it cannot set TCP_USER_TIMEOUT. A pool's "libraries" replace the properties. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>poolchaos</groupId>
  <artifactId>lettuce-driver</artifactId>
  <version>1</version>

  <properties>
    <lettuce-core>7.9.0.RELEASE</lettuce-core>
    <netty-bom>4.2.17.Final</netty-bom>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.netty</groupId><artifactId>netty-bom</artifactId><version>${netty-bom}</version>
        <type>pom</type><scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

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
      <groupId>io.lettuce</groupId><artifactId>lettuce-core</artifactId><version>${lettuce-core}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId><artifactId>commons-pool2</artifactId><version>2.12.1</version>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId><artifactId>netty-transport-native-epoll</artifactId><classifier>linux-x86_64</classifier>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId><artifactId>netty-transport-native-epoll</artifactId><classifier>linux-aarch_64</classifier>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin><artifactId>maven-dependency-plugin</artifactId><version>3.11.0</version></plugin>
    </plugins>
  </build>
</project>
