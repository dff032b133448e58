package io.lockonce.orm;

import java.util.UUID;

class H2Test extends OrmContract {
    @Override
    String newDatabase() {
        return "jdbc:h2:mem:" + UUID.randomUUID();
    }
}
