<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!--
    Applications that know Lockonce only as installed artifacts, and inherit nothing from its build.
    scripts/test-consumers runs them, and sets spring-boot.version, lockonce.version, jdk17.home and jdk25.home.
  -->
  <groupId>io.lockonce.consumers</groupId>
  <artifactId>consumers</artifactId>
  <version>1-SNAPSHOT</version>
  <packaging>pom</packaging>

  <modules>
    <module>contract</module>
    <module>redis</module>
    <module>redisson</module>
    <module>zookeeper</module>
    <module>jdbc</module>
    <module>linkage</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.compiler.parameters>true</maven.compiler.parameters>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencyManagement>
    <dependencies>
      <!-- The first import wins, so any version that leaked from this one would replace Spring Boot's. -->
      <dependency>
        <groupId>io.lockonce</groupId>
        <artifactId>lockonce-bom</artifactId>
        <version>${lockonce.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${spring-boot.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <!-- The Boot lines are built side by side. -->
    <directory>target/boot-${spring-boot.version}</directory>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <failIfNoTests>true</failIfNoTests>
            <redirectTestOutputToFile>true</redirectTestOutputToFile>
            <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
            <systemPropertyVariables>
              <expected.boot>${spring-boot.version}</expected.boot>
              <junit.jupiter.execution.timeout.default>1m</junit.jupiter.execution.timeout.default>
              <server.address>127.0.0.1</server.address>
            </systemPropertyVariables>
          </configuration>
          <executions>
            <execution>
              <id>default-test</id>
              <goals>
                <goal>test</goal>
              </goals>
              <configuration>
                <jvm>${jdk17.home}/bin/java</jvm>
                <reportNameSuffix>jdk17</reportNameSuffix>
                <systemPropertyVariables>
                  <expected.jdk>17</expected.jdk>
                </systemPropertyVariables>
              </configuration>
            </execution>
            <execution>
              <id>test-on-jdk25</id>
              <goals>
                <goal>test</goal>
              </goals>
              <configuration>
                <jvm>${jdk25.home}/bin/java</jvm>
                <reportNameSuffix>jdk25</reportNameSuffix>
                <systemPropertyVariables>
                  <expected.jdk>25</expected.jdk>
                </systemPropertyVariables>
              </configuration>
            </execution>
          </executions>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
