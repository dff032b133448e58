package io.lockonce.lock.zookeeper;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.faults.AwkwardKeys;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.zookeeper.common.PathUtils;

class NodeLayoutPropertyTest {

    private final NodeLayout layout = new NodeLayout("", "lockonce");

    @Property(seed = "1")
    void everyKeyIsOneLegalNodeOfItsOwn(@ForAll(supplier = AwkwardKeys.class) List<String> keys) {
        String path = layout.queue(keys.get(0));
        PathUtils.validatePath(path);
        assertThat(path).matches("/lockonce/locks/[^/]{1,128}").isNotEqualTo(layout.queue(keys.get(1)));
    }
}
