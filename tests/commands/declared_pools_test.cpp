// What an audit reads from applications without Spring Boot, and the patches that it makes for them.

#include "tests/commands/dry_audit.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class DeclaredPools : public DryAudit {
 protected:
  static std::string plain_pom(const Names& dependencies) {
    const std::string text =
        pom("shop", "", dependencies,
            "<properties><maven.compiler.target>1.7</maven.compiler.target></properties>");
    return "<project><modelVersion>4.0.0</modelVersion>" + text.substr(text.find("</parent>") + 9);
  }
};

TEST_F(DeclaredPools, OfSpringsXmlRunOnTheProjectsVersionsAndJava) {
  write("pom.xml", plain_pom({"com.alibaba:druid:1.1.10", "mysql:mysql-connector-java:5.1.49"}));
  const Path values = write("src/main/resources/conf/jdbc.properties",
                            "jdbc.maxWait = 60000\njdbc.host=db.invalid\njdbc.password=hunter2\n");
  const Path beans = write("src/main/webapp/WEB-INF/dao.xml", R"(<?xml version="1.0" encoding="GBK"?>
<beans xmlns="http://www.springframework.org/schema/beans" xmlns:context="http://www.springframework.org/schema/context">
	<context:property-placeholder location="classpath*:conf/*.properties"/>
	<bean id="base" class="com.alibaba.druid.pool.DruidDataSource" abstract="true" init-method="init">
		<property name="maxActive" value="${jdbc.maxActive:20}"/>
		<property name="maxWait"><value>${jdbc.maxWait}</value></property>
		<property name="filters" value="stat,log4j"/>
		<property name="proxyFilters"><list><ref bean="wall"/></list></property>
	</bean>
	<bean id="reports" parent="base">
		<property name="url" value="jdbc:mysql://r/d"/>
		<property name="maxActive" value="3"/>
	</bean>
	<bean id="master" parent="base">
		<!-- <property name="maxActive" value="99"/> -->
		<property name="url" value="jdbc:mysql://${jdbc.host}/d?useUnicode=true&amp;socketTimeout=90000"/>
		<property name="username" value="shop"/>
		<property name="password" value="${jdbc.password}"/>
	</bean>
	<beans profile="test"><bean id="h2" class="org.h2.jdbcx.JdbcDataSource"/></beans>
</beans>)");
  variables["POOLCHAOS_INSTALLER"] = kSource / "scripts/install";
  const Json master = pool_of({"."}, "master");
  EXPECT_EQ(master.at("libraries").at("com.alibaba:druid"), "1.1.10");
  EXPECT_EQ(master.at("jvm").at("version"), 8);
  EXPECT_EQ(master.at("settings").at("maxActive"), 20);
  EXPECT_EQ(master.at("settings").at("maxWait"), 60000);
  EXPECT_EQ(master.at("connection").at("socketTimeout"), 90000);
  EXPECT_EQ(written("reports").at("settings").at("maxActive"), 3);
  EXPECT_LT(output.find("master is druid"), output.find("reports is druid"));
  EXPECT_THAT(output, AllOf(HasSubstr("can also choose test"), HasSubstr("dao.xml:8: proxyFilters")));

  patch(".");
  EXPECT_THAT(read_file(values), HasSubstr("jdbc.maxWait = 10000\n"));
  EXPECT_THAT(read_file(beans), AllOf(HasSubstr("${jdbc.host}/d?useUnicode=true&amp;socketTimeout=30000"),
                                      HasSubstr("\t\t<property name=\"connectionProperties\" value=\"")));
}

TEST_F(DeclaredPools, OfSpringsXmlMayTakeTheirSettingsFromAnotherBean) {
  write("pools.xml", R"(<beans>
  <bean id="settings" class="com.zaxxer.hikari.HikariConfig">
    <property name="dataSourceClassName" value="${ds.class:org.postgresql.ds.PGSimpleDataSource}"/>
    <property name="maximumPoolSize" value="7"/>
    <property name="dataSourceProperties">
      <props><prop key="serverName">db</prop><prop key="connectTimeout">9</prop></props>
    </property>
  </bean>
  <bean id="dataSource" class="com.zaxxer.hikari.HikariDataSource"><constructor-arg ref="settings"/></bean>
  <bean id="old" class="com.mchange.v2.c3p0.ComboPooledDataSource"
      p:jdbcUrl="jdbc:mariadb://h/d"
      p:maxPoolSize="4" p:checkoutTimeout="0"/>
  <bean id="older" class="org.apache.commons.dbcp.BasicDataSource"/>
</beans>
)");
  const Json pool = pool_of({"pools.xml"}, "dataSource");
  EXPECT_EQ(pool.at("connector"), "postgresql");
  EXPECT_EQ(pool.at("settings"), Json::parse(R"({"maximumPoolSize": 7})"));
  EXPECT_EQ(pool.at("connection"), Json::parse(R"({"connectTimeout": 9})"));
  EXPECT_EQ(written("old").at("settings").at("maxPoolSize"), 4);
  EXPECT_THAT(output, ContainsRegex("older is not audited: pools.xml:13: .*dbcp.BasicDataSource.*--app"));
  patch("pools.xml");
  EXPECT_EQ(pool_of({"pools.xml"}, "dataSource").at("connection").at("socketTimeout"), 30);
  EXPECT_EQ(written("old").at("settings").at("checkoutTimeout"), 10000);
  EXPECT_EQ(written("old").at("connection").at("socketTimeout"), 30000);
}

TEST_F(DeclaredPools, OfTomcatAreMadeByTheirFactories) {
  write("context.xml", replaced(R"(<Context>
  <Resource name="mail/out" type="javax.mail.Session"/>
  <Resource name="jdbc/shop" auth="Container" type="javax.sql.DataSource"
            maxActive="100" maxIdle="30" maxWait="10000"
            driverClassName="org.mariadb.jdbc.Driver"
            username="shop" password="hunter2"
            url="jdbc:mariadb://db.invalid/shop"/>
  <Resource name="jdbc/files" type="javax.sql.DataSource" factory="org.apache.tomcat.jdbc.pool.DataSourceFactory"
            maxActive="55" maxWait="60000" validationQueryTimeout="3"
            url="jdbc:mariadb://db.invalid/files"
  />
</Context>
)",
                                "\n", "\r\n"));
  const Json shop = pool_of({"context.xml"}, "shop");
  EXPECT_EQ(shop.at("driver"), "dbcp2");
  EXPECT_EQ(shop.at("settings"), Json::parse(R"({"maxIdle": 30})"));
  EXPECT_THAT(output,
              AllOf(ContainsRegex("context.xml:4: maxActive: the pool has no such"),
                    ContainsRegex("context.xml:4: maxWait: the pool that"), Not(HasSubstr("hunter2"))));
  EXPECT_EQ(written("files").at("driver"), "tomcat-jdbc");
  EXPECT_EQ(written("files").at("settings").at("maxActive"), 55);
  patch("context.xml");
  EXPECT_EQ(pool_of({"context.xml"}, "shop").at("settings").at("maxWaitMillis"), 10000);
  EXPECT_EQ(written("files").at("settings").at("maxWait"), 10000);
  EXPECT_EQ(written("files").at("connection").at("socketTimeout"), 30000);
}

TEST_F(DeclaredPools, MayBeAPoolsOwnProperties) {
  write("hikari.properties",
        "dataSourceClassName=org.postgresql.ds.PGSimpleDataSource\ndataSource.serverName=db\n"
        "dataSource.password=hunter2\nmaximumPoolSize : 6\n");
  patch("hikari.properties");
  const Json hikari = pool_of({"hikari.properties"});
  EXPECT_EQ(hikari.at("settings").at("maximumPoolSize"), 6);
  EXPECT_EQ(hikari.at("connection").at("socketTimeout"), 30);

  write("druid.properties", "url=jdbc:mariadb://db/shop\nmaxActive=9\nmaxEvictableIdleTimeMillis=900000\n");
  const Json druid = pool_of({"druid.properties", "--library", "com.alibaba:druid=1.1.10"});
  EXPECT_EQ(druid.at("settings"), Json::parse(R"({"maxActive": 9})"));
  EXPECT_THAT(output, HasSubstr("druid.properties:3: maxEvictableIdleTimeMillis: the pool that"))
      << "its factory ignores that";
}

TEST_F(DeclaredPools, OfQuarkusFollowItsProfiles) {
  const Path file = write("application.properties", R"(quarkus.datasource.db-kind=postgresql
%prod.quarkus.datasource.jdbc.max-size=${POOL:16}
quarkus.datasource.jdbc.max-size=2
quarkus.datasource.jdbc.acquisition-timeout=1M
quarkus.datasource.jdbc.max-lifetme=10M
%dev,test.quarkus.datasource.jdbc.url=jdbc:h2:mem:x
%prod.quarkus.datasource.jdbc.url=jdbc:postgresql://db.invalid/parcels
quarkus.datasource."users".db-kind=mariadb
quarkus.datasource."users".jdbc.idle-removal-interval=90
)");
  variables["QUARKUS_DATASOURCE_JDBC_MIN_SIZE"] = "3";
  const Json pool = pool_of({file});
  EXPECT_EQ(pool.at("driver"), "agroal");
  EXPECT_EQ(pool.at("settings"),
            Json::parse(R"({"acquisitionTimeout": 60000, "maxSize": 16, "minSize": 3})"));
  EXPECT_EQ(written("users").at("settings"), Json::parse(R"({"reapTimeout": 90000})"));
  EXPECT_THAT(output, ContainsRegex("properties:5: .*did you mean \"max-lifetime\""));
  write("application-eu.properties", "quarkus.datasource.jdbc.max-size=5");
  EXPECT_EQ(pool_of({"application-eu.properties"}).at("settings").at("maxSize"), 5);
  patch("application.properties");
  EXPECT_THAT(
      read_file(file),
      AllOf(HasSubstr("\nquarkus.datasource.jdbc.acquisition-timeout=10S\n"),
            HasSubstr("\n%prod.quarkus.datasource.jdbc.additional-jdbc-properties.socketTimeout=30\n"),
            HasSubstr("\"users\".jdbc.acquisition-timeout=10S\n")));
}

TEST_F(DeclaredPools, OfQuarkusHaveTheKeysAndDefaultsOfTheProjectsRelease) {
  write("pom.xml", plain_pom({"io.quarkus:quarkus-agroal:3.15.1", "org.postgresql:postgresql:42.5.5"}));
  write("src/main/resources/application.yml", R"("%prod":
  quarkus:
    datasource:
      jdbc:
        url: jdbc:postgresql://db.invalid/parcels
        validation-query-timeout: 3S
)");
  const Json pool = pool_of({"."});
  EXPECT_EQ(pool.at("libraries").at("io.agroal:agroal-pool"), "2.5");
  EXPECT_EQ(pool.at("settings").at("maxSize"), 20);
  EXPECT_THAT(output, HasSubstr("validation-query-timeout: this Quarkus has no such key"));
  patch(".");
}

TEST_F(DeclaredPools, AreRefusedWithThePlaceAndTheCause) {
  const auto refusal = [&](const std::string& name, const std::string& text) {
    return refusal_of({write(name, text).filename()});
  };
  const std::string start =
      "<beans><bean class='org.apache.commons.dbcp2.BasicDataSource' p:url='jdbc:mariadb://h/d'>\n";
  EXPECT_THAT(refusal("a.xml", start + "</beans>"), HasSubstr("a.xml:2: not valid XML"));
  EXPECT_THAT(refusal("a.xml", start + "<property name='maxActive' value='5'/></bean></beans>"),
              HasSubstr("a.xml:2: maxActive: the application would not start"));
  EXPECT_THAT(refusal("a.xml", start + "<property name='maxTotal' value='${size}'/></bean></beans>"),
              HasSubstr("--property size=VALUE"));
  EXPECT_THAT(refusal("persistence.xml", "<persistence/>"), HasSubstr("--app"));
  EXPECT_THAT(refusal("db.properties", "url=jdbc:mariadb://h/d"), HasSubstr("--driver"));
}

}  // namespace
}  // namespace poolchaos
