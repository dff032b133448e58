package io.lockonce.orm;

import io.lockonce.mappings.HibernateContract;
import io.lockonce.mappings.MyBatisPlusContract;
import io.lockonce.mappings.TenantApp;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.TestInstance;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OrmContract {
    private App app;
    private TenantApp tenants;

    abstract String newDatabase();

    @BeforeAll
    void start() {
        app = new App(newDatabase());
        tenants = new TenantApp(newDatabase());
    }

    @AfterAll
    void stop() {
        app.close();
        tenants.close();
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
    class LargeSessions extends LargeSessionContract {
        LargeSessions() {
            super(app);
        }
    }

    @Nested
    class StatesAndVersions extends RowContract {
        StatesAndVersions() {
            super(app);
        }
    }

    @Nested
    class HibernateMappings extends HibernateContract {
        HibernateMappings() {
            super(tenants);
        }
    }

    @Nested
    class MyBatisPlusMappings extends MyBatisPlusContract {
        MyBatisPlusMappings() {
            super(tenants);
        }
    }
}
