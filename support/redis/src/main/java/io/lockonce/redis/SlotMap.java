package io.lockonce.redis;

import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One node's reply to {@code CLUSTER SLOTS}, which gives addresses in the form that the cluster wants clients to use.
 */
final class SlotMap implements Topology.Primaries {

    private final @Nullable Address[] slots = new Address[HashSlots.COUNT];
    private final Set<Address> primaries = new HashSet<>();
    private final Set<Address> nodes = new HashSet<>();
    private final Address source;

    SlotMap(List<Object> reply, Address source) {
        this.source = source;
        for (Object item : reply) {
            List<?> range = (List<?>) item;
            List<Address> servers =
                    range.stream().skip(2).map(node -> address((List<?>) node)).toList();
            Arrays.fill(slots, number(range.get(0)), number(range.get(1)) + 1, servers.get(0));
            primaries.add(servers.get(0));
            nodes.addAll(servers);
        }
    }

    /** For a slot that no node serves, returns the node that was asked. Its error then causes a refresh. */
    @Override
    public Address of(String key) {
        return Objects.requireNonNullElse(slots[HashSlots.of(key)], source);
    }

    @Override
    public Set<Address> all() {
        return primaries;
    }

    /** Returns the replicas too. */
    Set<Address> nodes() {
        return nodes;
    }

    private Address address(List<?> node) {
        return new Address(
                node.get(0) instanceof String host && !host.isEmpty() ? host : source.host(), number(node.get(1)));
    }

    private static int number(Object reply) {
        return ((Long) reply).intValue();
    }
}
