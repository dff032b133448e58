package io.lockonce.orm;

class H2Test extends OrmContract {
    @Override
    String newDatabase() {
        return "jdbc:h2:mem:shop";
    }
}
