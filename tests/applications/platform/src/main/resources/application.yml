spring:
  application:
    name: platform
  datasource:
    url: ${DATABASE_URL}
  cache:
    redis:
      time-to-live: 10m
  security:
    oauth2:
      resourceserver:
        jwt:
          public-key-location: ${JWT_PUBLIC_KEY}
