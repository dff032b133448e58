lockonce:
  idempotent:
    jdbc:
      initialize-schema: always
