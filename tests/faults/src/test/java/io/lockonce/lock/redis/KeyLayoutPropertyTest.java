package io.lockonce.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.cluster.SlotHash;
import io.lockonce.faults.AwkwardKeys;
import io.lockonce.lock.spi.Claim;
import java.time.Duration;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class KeyLayoutPropertyTest {

    private final KeyLayout layout = new KeyLayout("lockonce");

    private List<String> names(String key) {
        return layout.all(new Claim(key, "owner", Duration.ZERO));
    }

    @Property(seed = "1")
    void aKeysNamesShareASlotAndLeadBackToIt(@ForAll(supplier = AwkwardKeys.class) List<String> keys) {
        String key = keys.get(0);
        assertThat(names(key).stream().map(SlotHash::getSlot).distinct()).hasSize(1);
        assertThat(layout.keyOfLock(layout.lock(key))).isEqualTo(key);
        assertThat(names(keys.get(1))).doesNotContain(layout.lock(key), layout.queue(key));
    }
}
