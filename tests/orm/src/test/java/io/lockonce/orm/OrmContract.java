package io.lockonce.orm;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.TestInstance;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OrmContract {
    private App app;

    abstract String newDatabase();

    @BeforeAll
    void start() {
        app = new App(newDatabase());
    }

    @AfterAll
    void stop() {
        app.close();
    }

    @Nested
    class Records extends RecordContract {
        Records() {
            super(app);
        }
    }

    @Nested
    class Caches extends CacheContract {
        Caches() {
            super(app);
        }
    }

    @Nested
    class FreshReads extends FreshReadContract {
        FreshReads() {
            super(app);
        }
    }

    @Nested
    class StatesAndVersions extends RowContract {
        StatesAndVersions() {
            super(app);
        }
    }
}
