<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.lockonce.consumers</groupId>
    <artifactId>consumers</artifactId>
    <version>1-SNAPSHOT</version>
  </parent>

  <artifactId>zookeeper</artifactId>
  <description>Locks on ZooKeeper, with no web server, Actuator or Micrometer metrics</description>

  <properties>
    <curator.version>5.9.0</curator.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.lockonce</groupId>
      <artifactId>lock-spring-boot-starter</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.curator</groupId>
      <artifactId>curator-framework</artifactId>
      <version>${curator.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.curator</groupId>
      <artifactId>curator-test</artifactId>
      <version>${curator.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.lockonce</groupId>
      <artifactId>lock-test</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.lockonce.consumers</groupId>
      <artifactId>contract</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <!-- The oldest client that is supported goes with the older line of Spring Boot. -->
    <profile>
      <id>boot3</id>
      <activation>
        <property>
          <name>spring-boot.version</name>
          <value>3.5.16</value>
        </property>
      </activation>
      <dependencyManagement>
        <dependencies>
          <dependency>
            <groupId>org.apache.zookeeper</groupId>
            <artifactId>zookeeper</artifactId>
            <version>3.6.4</version>
          </dependency>
        </dependencies>
      </dependencyManagement>
    </profile>
  </profiles>
</project>
