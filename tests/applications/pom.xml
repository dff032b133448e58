<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!--
    Two applications that adopt Lockonce in three stages, which README.md describes. They know it only as installed
    artifacts, and inherit nothing from its build. scripts/test-applications runs them, and sets lockonce.version.
  -->
  <groupId>com.example</groupId>
  <artifactId>applications</artifactId>
  <version>1-SNAPSHOT</version>
  <packaging>pom</packaging>

  <modules>
    <module>fixtures</module>
    <module>shop</module>
    <module>platform</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.compiler.parameters>true</maven.compiler.parameters>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <stage>plain</stage>
    <sources>plain</sources>
  </properties>

  <build>
    <!-- The first two stages share their classes, so the second runs the very bytes that the first compiled. -->
    <directory>target/${sources}</directory>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
      </resource>
      <resource>
        <directory>src/${sources}/resources</directory>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>build-helper-maven-plugin</artifactId>
        <version>3.6.2</version>
        <executions>
          <execution>
            <id>sources</id>
            <goals>
              <goal>add-source</goal>
            </goals>
            <configuration>
              <sources>src/${sources}/java</sources>
            </configuration>
          </execution>
          <execution>
            <id>test-sources</id>
            <goals>
              <goal>add-test-source</goal>
            </goals>
            <configuration>
              <sources>src/${sources}-test/java</sources>
            </configuration>
          </execution>
        </executions>
      </plugin>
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
          <reportNameSuffix>${stage}</reportNameSuffix>
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
          <systemPropertyVariables>
            <stage>${stage}</stage>
            <junit.jupiter.execution.timeout.default>2m</junit.jupiter.execution.timeout.default>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>plain</id>
    </profile>
    <profile>
      <id>dependency</id>
      <properties>
        <stage>dependency</stage>
        <maven.main.skip>true</maven.main.skip>
      </properties>
    </profile>
    <profile>
      <id>annotated</id>
      <properties>
        <stage>annotated</stage>
        <sources>annotated</sources>
      </properties>
    </profile>
  </profiles>
</project>
