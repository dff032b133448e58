<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%date{HH:mm:ss.SSS} %level %logger{20} %msg%n</pattern>
    </encoder>
  </appender>
  <!-- Every fault makes warnings, and the history is what counts. -->
  <logger name="org.apache" level="OFF"/>
  <!-- The simulation loses thousands of leases on purpose. -->
  <logger name="io.lockonce.idempotent.internal.lease" level="OFF"/>
  <root level="ERROR">
    <appender-ref ref="console"/>
  </root>
</configuration>
