package io.lockonce.compatibility;

import io.lockonce.compatibility.Fixture.Entry;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZKUtil;
import org.apache.zookeeper.data.Stat;

final class ZooKeeperStore implements Store {

    private static final String EPHEMERAL = "ephemeral";

    private final CuratorFramework client;
    private final Map<Entry, String> created = new HashMap<>();
    private long lastToken;

    ZooKeeperStore(String connectString) {
        client = CuratorFrameworkFactory.newClient(connectString, new RetryOneTime(100));
        client.start();
    }

    /** Returns the highest token that the release could have given to the holder whose node was put last. */
    long lastToken() {
        return lastToken;
    }

    /** Leaves out the nodes of keys that are no longer in use, which the server deletes in its own time. */
    @Override
    public List<Entry> entries() {
        return unchecked(() -> {
            List<Entry> entries = new ArrayList<>();
            if (client.checkExists().forPath("/lockonce") == null) {
                return entries;
            }
            for (String path : ZKUtil.listSubTreeBFS(client.getZookeeperClient().getZooKeeper(), "/lockonce")) {
                Stat stat = new Stat();
                byte[] data = client.getData().storingStatIn(stat).forPath(path);
                if (stat.getEphemeralOwner() != 0 || stat.getNumChildren() > 0) {
                    entries.add(new Entry(
                            path,
                            stat.getEphemeralOwner() == 0 ? "parent" : EPHEMERAL,
                            null,
                            Map.of("data", data == null ? "" : new String(data, StandardCharsets.UTF_8))));
                }
            }
            return entries;
        });
    }

    @Override
    public void put(Entry entry, long shiftMillis) {
        byte[] data = entry.fields().get("data").getBytes(StandardCharsets.UTF_8);
        unchecked(() -> {
            if (!entry.type().equals(EPHEMERAL)) {
                return client.checkExists().forPath(entry.name()) == null
                        ? client.create().forPath(entry.name(), data)
                        : null;
            }
            // The server numbers the node, so that later ones queue behind it.
            Stat stat = new Stat();
            String path = client.create()
                    .storingStatIn(stat)
                    .withMode(CreateMode.EPHEMERAL_SEQUENTIAL)
                    .forPath(entry.name().replaceFirst("\\d{10}$", ""), data);
            lastToken = stat.getCzxid() * 1_024 + 1_023;
            return created.put(entry, path);
        });
    }

    @Override
    public void remove(Entry entry) {
        if (entry.type().equals(EPHEMERAL)) {
            unchecked(() -> client.delete().forPath(created.getOrDefault(entry, entry.name())));
        }
    }

    @Override
    public void close() {
        client.close();
    }

    private static <T> T unchecked(Callable<T> call) {
        try {
            return call.call();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
