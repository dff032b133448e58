<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, because an application that imports it would get the parent's Spring Boot as well. -->
  <groupId>io.lockonce</groupId>
  <artifactId>lockonce-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>Lockonce BOM</name>
  <description>The versions of Lockonce's artifacts, and of nothing else</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <properties>
    <!-- The date of every entry in a jar, so that a second build gives the same bytes. -->
    <project.build.outputTimestamp>2026-01-01T00:00:00Z</project.build.outputTimestamp>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.lockonce</groupId>
        <artifactId>lock-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.lockonce</groupId>
        <artifactId>idempotent-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.lockonce</groupId>
        <artifactId>lock-test</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.lockonce</groupId>
        <artifactId>lock-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.lockonce</groupId>
        <artifactId>lock-redis</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.lockonce</groupId>
        <artifactId>lock-zookeeper</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.lockonce</groupId>
        <artifactId>lock-etcd</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.lockonce</groupId>
        <artifactId>lock-jdbc</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.lockonce</groupId>
        <artifactId>core-support</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.lockonce</groupId>
        <artifactId>redis-support</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.lockonce</groupId>
        <artifactId>jdbc-support</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.lockonce</groupId>
        <artifactId>spring-support</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.lockonce</groupId>
        <artifactId>messaging-support</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.lockonce</groupId>
        <artifactId>spring-support-boot3</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <!-- The plugins that also run on this module, by its life cycle or from the command line. -->
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
