<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.lockonce.consumers</groupId>
    <artifactId>consumers</artifactId>
    <version>1-SNAPSHOT</version>
  </parent>

  <artifactId>redisson</artifactId>
  <description>Locks and records on Redisson's starter, which leaves out Lettuce and Jedis</description>

  <properties>
    <redisson.version>4.8.0</redisson.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.lockonce</groupId>
      <artifactId>lock-spring-boot-starter</artifactId>
    </dependency>
    <dependency>
      <groupId>io.lockonce</groupId>
      <artifactId>idempotent-starter</artifactId>
    </dependency>
    <dependency>
      <groupId>org.redisson</groupId>
      <artifactId>redisson-spring-boot-starter</artifactId>
      <version>${redisson.version}</version>
    </dependency>
    <dependency>
      <groupId>io.lockonce</groupId>
      <artifactId>lock-test</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <!-- The oldest Redisson that is supported goes with the older line of Spring Boot. -->
    <profile>
      <id>boot3</id>
      <activation>
        <property>
          <name>spring-boot.version</name>
          <value>3.5.16</value>
        </property>
      </activation>
      <properties>
        <redisson.version>3.23.5</redisson.version>
      </properties>
    </profile>
  </profiles>
</project>
