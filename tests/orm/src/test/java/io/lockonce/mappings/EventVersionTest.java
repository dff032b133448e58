package io.lockonce.mappings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.IdempotentVersion;
import io.lockonce.idempotent.VersionRequest;
import io.lockonce.support.SetupException;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class EventVersionTest {

    @Test
    void aTransitionRaisesAColumnThatEventsSetOnlyInsideAnEvent() {
        try (TenantApp app = new TenantApp("jdbc:h2:mem:" + UUID.randomUUID())) {
            app.addBean(Events.class);
            app.jdbc.update("INSERT INTO ticket (id, tenant_id, deleted, removed, lock_version, changed)"
                    + " VALUES (1, 'a', 0, 'N', 0, LOCALTIMESTAMP(0))");

            assertThatThrownBy(() -> app.pay("ticket", 1))
                    .isInstanceOf(SetupException.class)
                    .hasMessageContaining("would then skip one");
            assertThat(app.read("ticket", 1, "CONCAT(status, lock_version)")).isEqualTo("NEW0");

            app.payInside(VersionRequest.newer("ticket", 1, 5), "ticket", 1, () -> {});
            assertThat(app.read("ticket", 1, "CONCAT(status, lock_version)")).isEqualTo("PAID5");
        }
    }

    static class Events {

        @IdempotentVersion(table = "ticket", id = "#id", newer = "#version", versionColumn = "lock_version")
        public void on(long id, long version) {}
    }
}
